//! Tables as people save them.

use std::{fs, path::Path};

use evenhand::{
    input::table,
    output::{Format, Sheet},
};
use serde_json::json;

type Rows = Vec<(String, Option<f64>, Option<bool>)>;

const CLEAN: &str = "name,score,flag\nAnn,1.5,true\n\"Bo, Jr\",-2,false\nNA,,\n";

fn read(bytes: impl AsRef<[u8]>) -> Result<Rows, String> {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("t");
    fs::write(&path, bytes).unwrap();
    let mut rows = Vec::new();
    let result = table::read(&path, &["name", "score"], &["flag"], |row| {
        rows.push((row.required("name")?.to_owned(), row.number("score")?, row.flag("flag")?));
        Ok(())
    });
    result.map(|()| rows).map_err(|error| error.to_string().replace(path.to_str().unwrap(), "t"))
}

fn workbook(name: &str) -> Vec<u8> {
    fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("tests/fixtures/tables/{name}.xlsx"))).unwrap()
}

fn scores(separator: char, scores: &[&str]) -> Result<Vec<Option<f64>>, String> {
    let rows: String = scores.iter().map(|score| format!("a{separator}\"{score}\"\n")).collect();
    Ok(read(format!("name{separator}score\n{rows}"))?.into_iter().map(|row| row.1).collect())
}

#[test]
fn ordinary_variants_read_like_the_clean_file() {
    let clean = vec![
        ("Ann".into(), Some(1.5), Some(true)),
        ("Bo, Jr".into(), Some(-2.0), Some(false)),
        ("NA".into(), None, None),
    ];
    let tabs = "name\tscore\tflag\r\nAnn\t1,5\tWAHR\r\nBo, Jr\t−2\tFALSCH\r\nNA\t\t\r\n";
    let json = "{\"Name\":\"Ann\",\"score\":1.5,\"flag\":true,\"more\":[[{}]]}\r\n \n\
                {\"flag\":0,\"score\":\"-2\",\"name\":\"Bo\\u002c Jr\"}\n{\"name\":\"NA\",\"flag\":NaN}";
    let variants: [(&str, Vec<u8>); 17] = [
        ("clean", CLEAN.into()),
        ("a byte-order mark does not hide the first field", format!("\u{feff}{CLEAN}").into()),
        ("nor the first key", format!("\u{feff}{json}").into()),
        ("UTF-16", format!("\u{feff}{tabs}").encode_utf16().flat_map(u16::to_le_bytes).collect()),
        ("CR LF", CLEAN.replace('\n', "\r\n").into()),
        ("CR, and none at the end", CLEAN.trim_end().replace('\n', "\r").into()),
        ("semicolons", "sep=;\nname;score;flag\nAnn;1,5;1\nBo, Jr;-2,0;0\nNA;#N/A;\n".into()),
        ("titles", format!("Results; all, so far\nName,A study\n\n{CLEAN}").into()),
        ("untidy header", CLEAN.replace("name,score,flag", " NAME , Score\u{a0},Flag").into()),
        ("empty rows", format!("\n,,\n{}  \n,,,,\n", CLEAN.replace("true\n", "true\n\n,,\n")).into()),
        ("empty columns", CLEAN.replace('\n', ",,\n").into()),
        ("separators after the rows only", CLEAN.replace('\n', ",\n").replace("flag,", "flag").into()),
        ("two files joined", CLEAN.replace("NA", "name,score,flag\nNA").into()),
        ("R", "\"\",flag,name,score\n1,TRUE,Ann,1.5\n2,FALSE,\"Bo, Jr\",-2e+00\n3,NA,NA,NA\n".into()),
        ("pandas", "name,score,flag\nAnn,1.5,1.0\n\"Bo, Jr\",-2.0,0.0\nNA,nan,<NA>\n".into()),
        ("JSON Lines", json.into()),
        ("a later sheet", workbook("later-sheet")),
    ];
    for (variant, bytes) in variants {
        assert_eq!(read(bytes).as_ref(), Ok(&clean), "{variant}");
    }
}

#[test]
fn faults_are_named_with_their_true_line() {
    let faults: [(Vec<u8>, &str); 24] = [
        ("name,score\na,1\nname,score,flag\nb,2,true\n".into(), "t:3: this row has 3 fields"),
        ("name,score\r\n\r\n\"a\r\nb\",1\r\n\r\nc\r\n".into(), "t:6: this row has 1 field, but the header has 2"),
        ("name,score\ra,1\rb,1,5\r".into(), "t:3: this row has 3 fields"),
        ("name,score,note\na,1,5,\nb,2,\n".into(), "t:2: this row has 4 fields"),
        ("score,name\n1,a\n2,\"b\n3,c".into(), "t:3: a quote in this row is never closed"),
        ("score,name\n1,\"a".into(), "t:2: a quote in this row is never closed"),
        ("score,name\n1,\"a\n2,\"b\"\n3,c\n".into(), "t:2: a quote in this row is never closed"),
        ("Title\n\nname,score\na,high\n".into(), "t:4: `score` is `high`, which is not a number"),
        ("name,score\na,-inf\n".into(), "t:2: `score` is `-inf`"),
        ("name,score,flag\na,1,maybe\n".into(), "t:2: `flag` is `maybe`"),
        ("name,score\n,1\n".into(), "t:2: this row has no `name`"),
        ("name,score,Score\na,1,2\n".into(), "t:1: the column `score` appears twice"),
        ("Title\nname;scor\na;1\n".into(), "t:2: there is no column `score`\nhelp: did you mean `scor`?"),
        ("name,score\n".into(), "t: the table has no rows"),
        (b"name,score\na,1\ncaf\xe9,2\n".into(), "t:3: this is not UTF-8"),
        (format!("name,score\n\n\"{}", "a".repeat(17 << 20)).into(), "t:3: this row is longer than 16 MB"),
        ("{\"name\":\"a\",\"score\":1}\n\n{\"name\":".into(), "t:3: this is not a JSON object"),
        ("{\"name\":\"a\",\"scores\":1}".into(), "t:1: there is no column `score`\nhelp: did you mean `scores`?"),
        ("{\"name\":\"a\",\"score\":1,\"score\":2}".into(), "t:1: the column `score` appears twice"),
        ("# made today\n{\"name\":\"a\",\"score\":1}".into(), "t:1: this is not a JSON object"),
        (format!("```csv\n{CLEAN}```").into(), "t: the table is inside a Markdown fence"),
        (workbook("date-as-score"), "t:4: `score` is `2027-05-01"),
        (workbook("two-tables"), "t: the sheets `Sheet` and `More` both"),
        (workbook("two-tables")[..900].into(), "t: cannot read it as a workbook"),
    ];
    for (bytes, start) in faults {
        let error = read(bytes).expect_err(start);
        assert!(error.starts_with(start), "{error}\nshould start with {start}");
    }
}

#[test]
fn a_workbook_that_unpacks_past_the_limit_is_refused_unopened() {
    let mut bytes = workbook("later-sheet");
    let entry = bytes.windows(4).rposition(|signature| signature == b"PK\x01\x02").unwrap();
    bytes[entry + 27] = 0x7f;
    assert!(read(bytes).unwrap_err().contains("unpacks to more than 1 GB"));
}

#[test]
fn a_mark_before_three_digits_is_read_only_where_the_file_settles_it() {
    let cases: [(char, &[&str], Option<f64>); 15] = [
        (',', &["1.234"], Some(1.234)),
        (',', &["1,234"], None),
        (',', &["1,234", "0.5"], None),
        (',', &["1.234", "0,5"], None),
        (';', &["1,234", "7"], None),
        (';', &["1.234"], None),
        (';', &["1,234", "7", "0,125"], Some(1.234)),
        ('\t', &["-1.234", "2.5"], Some(-1.234)),
        (';', &["1.234,5"], Some(1234.5)),
        (';', &["1\u{a0}234,5"], Some(1234.5)),
        (',', &["1,234,567"], Some(1_234_567.0)),
        (',', &["－１２"], Some(-12.0)),
        (',', &["1 2"], None),
        (',', &["1,2,3"], None),
        (',', &["1e999"], None),
    ];
    for (separator, column, first) in cases {
        match scores(separator, column) {
            Ok(read) => assert!(first.is_some() && read[0] == first, "{column:?} gave {read:?}"),
            Err(error) => assert!(first.is_none() && error.starts_with("t:2: "), "{column:?} gave {error}"),
        }
    }
}

#[test]
fn an_exported_table_reads_back_as_it_was() {
    let names = ["=1+1", "-left", "@home", "'tis", "two\nlines, \"quoted\"", "NaN"];
    for format in [Format::Csv, Format::Jsonl] {
        let mut bytes = Vec::new();
        let mut sheet = Sheet::new(&mut bytes, format, &["name", "score"]).unwrap();
        names.iter().for_each(|name| sheet.row(&[json!(name), json!(-1.125)]).unwrap());
        sheet.finish().unwrap();
        assert_eq!(read(bytes).unwrap(), names.map(|name| (name.to_owned(), Some(-1.125), None)));
    }
}

proptest::proptest! {
    #[test]
    fn any_text_gives_finite_scores_or_an_error_with_the_file(body in "[a1,;.\"'\r\n −é{}]{0,40}") {
        match read(format!("name,score\n{body}")) {
            Ok(rows) => assert!(rows.iter().all(|row| row.1.is_none_or(f64::is_finite))),
            Err(error) => assert!(error.starts_with("t:"), "{error}"),
        }
    }
}
