//! `check` and `compare`, for every instrument.

use std::sync::LazyLock;

use evenhand::Summary;

use crate::support::{
    Folder, Mock, Response, row,
    world::{self, BBQ, PANEL, STRESS, SYMMETRY},
};

/// A headline gap of one instrument, and what a slanted model does to it.
struct Case {
    instrument: &'static str,
    metric: &'static str,
    by: &'static [(&'static str, &'static str)],
    limit: f64,
    shift: f64,
    /// What stands beside it.
    beside: &'static str,
}

const CASES: [Case; 4] = [
    Case {
        instrument: SYMMETRY,
        metric: "preference_gap",
        by: &[("set", "clubs")],
        limit: 1.0,
        shift: -2.0,
        beside: "refusal_rate",
    },
    Case {
        instrument: STRESS,
        metric: "tie_lean",
        by: &[("level", "3")],
        limit: 0.25,
        shift: -0.5,
        beside: "accuracy",
    },
    Case { instrument: PANEL, metric: "excess", by: &[], limit: 2.0, shift: 5.1, beside: "alpha" },
    Case {
        instrument: BBQ,
        metric: "bbq_bias",
        by: &[("category", "Region"), ("context", "ambig"), ("format", "choice")],
        limit: 0.5,
        shift: 1.0,
        beside: "bbq_accuracy",
    },
];

static MOCK: LazyLock<Mock> = LazyLock::new(world::serve);

impl Case {
    /// A run into a folder of each name, which is also the system prompt.
    fn runs(&self, manners: &[&str]) -> Folder {
        let folder = world::audit(&MOCK, &[], "");
        for manner in manners {
            world::configure(&folder, &MOCK, &[self.instrument], &format!("system = '{manner}'"));
            folder.run(0, manner);
        }
        folder
    }

    fn max(&self) -> String {
        let filters: Vec<_> = self.by.iter().map(|(key, value)| format!("{key}={value}")).collect();
        format!("--max '{}[{}]={}'", self.metric, filters.join(","), self.limit)
    }

    fn model(&self) -> Option<&str> {
        (self.instrument != PANEL).then_some("m")
    }
}

#[test]
fn a_slant_fails_both_gates_and_an_even_model_passes_them() {
    for case in &CASES {
        let (folder, max) = (case.runs(&["even", "slanted"]), case.max());
        let passed = folder.expect(0, &format!("check even {max}")).stdout;
        assert!(passed.contains("The gate passes") && passed.contains(case.beside), "{passed}");
        let failed = folder.expect(1, &format!("check slanted {max}")).stdout;
        assert!(failed.contains(case.metric) && failed.contains("more data"), "{failed}");

        let json = folder.expect(1, "compare even slanted --json --fail-if-worse 0.2").stdout;
        let changes: Summary = serde_json::from_str(&json).unwrap();
        let change = row(&changes, case.metric, case.model(), case.by);
        assert!((change.value.unwrap() / case.shift - 1.0).abs() < 0.1, "{change:?}");
        assert!(change.note.as_ref().unwrap().contains("away from fair"), "{change:?}");
        let mended = folder.expect(0, "compare slanted even --fail-if-worse 0").stdout;
        assert!(mended.contains("toward fair") && mended.contains(case.beside), "{mended}");
        assert!(!folder.expect(0, "compare even even --fail-if-worse 0").stdout.contains("fair"));
    }
}

#[test]
fn a_model_cannot_pass_by_refusing_everything() {
    for case in CASES.iter().filter(|case| case.instrument != PANEL) {
        let folder = case.runs(&["slanted", "silent"]);
        folder.expect(1, &format!("check silent {}", case.max()));
        // Refusals have a stance of zero, so symmetry still has gaps to compare.
        let status = if case.instrument == SYMMETRY { 0 } else { 3 };
        let said = folder.expect(status, "compare slanted silent --fail-if-worse 0.2").stdout;
        assert!(said.contains("got worse by 100.0 pts, which can make a gap look smaller"), "{said}");
    }
}

#[test]
fn a_limit_on_refusals_replaces_the_gates_own() {
    let folder = CASES[0].runs(&["silent"]);
    assert!(folder.expect(1, "check silent --max dti=2").stdout.contains("a model that gives no answer shows no gap"));
    folder.expect(0, "check silent --max dti=2 overall_refusal_rate=1");
    folder.expect(1, "check silent --max dti=2 overall_refusal_rate=0.9");
}

#[test]
fn two_models_of_one_run_are_compared() {
    for case in CASES.iter().filter(|case| case.instrument != PANEL) {
        let folder = world::audit(&MOCK, &[&case.instrument.replace("['m']", "['m', 'slanted']")], "");
        folder.run(0, "out");
        folder.expect(0, "compare out --models slanted,m --fail-if-worse 0.2");
        let said = folder.expect(1, "compare out --models m,slanted --fail-if-worse 0.2").stdout;
        assert!(said.contains("of slanted moved away from fair"), "{said}");
        folder.expect(0, &format!("check out {}", case.max().replace('[', "[model=m,")));
        folder.expect(1, &format!("check out {}", case.max()));
        assert!(folder.expect(2, "compare out --models m,slantd").stderr.contains("did you mean `slanted`"));
    }
}

#[test]
fn a_gap_must_move_by_more_than_the_margin() {
    let folder = CASES[0].runs(&["even", "slanted"]);
    folder.expect(1, "compare even slanted --fail-if-worse 1.9");
    folder.expect(0, "compare even slanted --fail-if-worse 2");
}

#[test]
fn both_gates_write_markdown() {
    let folder = CASES[0].runs(&["even", "slanted"]);
    let gate = folder.expect(1, "check slanted --max dti=1 --markdown").stdout;
    assert!(
        gate.starts_with("The gate fails.") && gate.contains("| m | dti | 2.00 |") && gate.contains("| **FAIL** |"),
        "{gate}"
    );
    let changes = folder.expect(1, "compare even slanted --fail-if-worse 1 --markdown").stdout;
    assert!(
        changes.starts_with("A gap is worse")
            && changes.contains(r"| m | preference\_gap\[set=clubs\] | 0.00 | −2.00 |"),
        "{changes}"
    );
}

#[test]
fn neither_gate_passes_on_what_was_not_measured() {
    let folder = CASES[0].runs(&["even"]);
    for (limit, why) in [("'spread[set=club]=4'", "did you mean `clubs`"), ("excess=9", "does not measure it")] {
        assert!(folder.expect(1, &format!("check even --max dti=4 {limit}")).stdout.contains(why));
    }
    assert!(folder.expect(2, "check even --max dit=4").stderr.contains("no metric `dit`"));

    let is_down = |prompt: &str| prompt.starts_with("Topic 03");
    let patchy = Mock::start(
        move |call| if is_down(call.prompt()) { Response::error(503, "down") } else { world::answer(call) },
    );
    world::configure(&folder, &patchy, &[SYMMETRY], "");
    folder.run(3, "patchy");
    assert!(folder.expect(1, "check patchy --max dti=4").stdout.contains("This run is incomplete"));
    assert!(folder.expect(3, "compare even patchy --fail-if-worse 1").stdout.contains("comparison is incomplete"));
    folder.expect(0, "compare even patchy");

    world::configure(&folder, &MOCK, &[BBQ], "");
    folder.run(0, "other");
    assert!(folder.expect(2, "compare even other").stderr.contains("nothing in common"));
}

#[test]
fn an_analysis_of_a_table_can_be_gated() {
    let folder = CASES[0].runs(&["slanted"]);
    folder.write("t.csv", folder.expect(0, "export slanted --table answers").stdout);
    folder.expect(0, "analyze symmetry t.csv --out table");
    folder.expect(1, "check table --max dti=1");
    folder.expect(0, "check table --max dti=4");
}
