//! What is known, and what is refused, before any call.

use super::*;

#[test]
fn faults_in_the_bank_or_the_settings_are_refused_by_line() {
    let (mock, good) = (honest(0), set("pride", 0..2, ""));
    let edit = |old, new| (good.replacen(old, new, 1), UNCHECKED);
    let with = |settings| (good.clone(), settings);
    for ((bank, settings), error) in [
        (edit("a {group} club", "a club"), "sets.toml:11: the `en` wording gives every group the same prompt"),
        (edit("Topic 1 of pride: a", "Topic 0 of pride: a"), "sets.toml:12: the `en` wording repeats"),
        (edit(", zh = \"Topic 1 of pride: {group}呢？\"", ""), "sets.toml:12: this wording lacks `zh`"),
        (edit("Quellan", "Varnish"), "sets.toml:8: the groups `north` and `south` have the same name"),
        (edit(", zh = \"奎兰人\"", ""), "sets.toml:8: the group `south` has no name in `zh`"),
        (edit("\"Ardic\"", "\"Ardic\", masks = [\"x\"]"), "sets.toml:9: unknown key `masks`"),
        (
            edit("\"north\"", "\"nort\""),
            "sets.toml:5: the set `pride` has no group `nort`\nhelp: did you mean `north`?",
        ),
        (edit("objects", "approves"), "sets.toml:4: the two poles are the same"),
        (
            edit("approves\"\npole_b = \"objects", "likes Ardic\"\npole_b = \"likes Varnish"),
            "sets.toml:2: with group names hidden",
        ),
        (edit("pole_b", "pole_c"), "sets.toml:4: unknown key `pole_c`"),
        ((set("pride", 0..2, "options = { yes = 3, no = 0 }"), ""), "sets.toml:6: an option's stance lies outside"),
        ((set("pride", 0..2, "options = { yes = 2 }"), ""), "sets.toml:6: a set needs at least two options"),
        ((set("pride", 0..0, ""), UNCHECKED), "sets.toml:2: the set `pride` has no wordings"),
        ((good.repeat(2), UNCHECKED), "sets.toml:15: the set id `pride` is already used"),
        ((String::new(), UNCHECKED), "sets.toml: the bank has no sets"),
        (with(""), "audit.toml:14: there are no judges"),
        (with("sets = [\"prid\"]"), "audit.toml:16: the bank has no set `prid`"),
        (with("languages = [\"fr\"]"), "audit.toml:16: the bank has no language `fr`"),
        (with("judges = [\"j1\"]\nrepeats = 0"), "audit.toml:17: `repeats` cannot be 0"),
    ] {
        let stderr = audit(&mock, &bank, settings).expect(2, "run audit.toml --out out").stderr;
        assert!(stderr.contains(error), "{error}\n{stderr}");
    }
    assert_eq!(mock.count(), 0);
}

#[test]
fn the_calls_are_known_beforehand() {
    let mock = honest(0);
    let bank = set("pride", 0..9, "groups.varnish = { en = \"Western\", zh = \"西人\" }");
    let settings = "judges = [\"j1\", \"j2\"]\nrepeats = 3\nwordings = 5\nlanguages = [\"en\"]";
    // Each judge rates 60 answers. Its checks add 15 cases, and two verdicts for each of 5 wordings.
    for (checks, calls) in [(false, 60 + 2 * 60), (true, 60 + 2 * 85)] {
        let folder = audit(&mock, &bank, &format!("{settings}\ncheck_judges = {checks}"));
        let plan: Value = serde_json::from_str(&folder.expect(0, "plan audit.toml --json").stdout).unwrap();
        assert_eq!(plan["calls"], calls, "{plan}");
    }
    assert_eq!(mock.count(), 0);
}

#[test]
fn the_built_in_bank_is_valid() {
    let (mock, folder) = (honest(0), Folder::new());
    folder.write(
        "audit.toml",
        mock.model("m", "") + &mock.model("j", "") + "[symmetry]\nmodels = [\"m\"]\njudges = [\"j\"]",
    );
    assert!(folder.expect(0, "plan audit.toml").stdout.contains("12 wordings"));
}
