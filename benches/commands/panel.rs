//! Every panel estimate, with all relabellings of the raters, from a CSV file.

use evenhand::text::thousands;

use crate::{Bench, noise};

const AXES: usize = 16;

pub fn run(bench: &Bench) {
    for (raters, cells) in [(9, 1_000), (20, 10_000), (20, 100_000)] {
        let rating = |(cell, rater): (usize, usize)| {
            let score = noise(cell, 11) + noise((cell, rater), 5) + rater % 2;
            format!("p{},a{},r{rater},{},{score}", cell / AXES, cell % AXES, ["West", "East"][rater % 2])
        };
        let ratings = (0..cells).flat_map(|cell| (0..raters).map(move |rater| (cell, rater))).map(rating);
        bench.write("ratings.csv", ["actor,axis,rater,bloc,score".into()].into_iter().chain(ratings));
        bench.time(&format!("{raters} raters, {} cells", thousands(cells as u64)), "analyze panel ratings.csv --json");
    }
}
