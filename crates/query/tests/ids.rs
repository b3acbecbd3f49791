//! Quotes and line ends in lists of ids.

use wikimill_query::read_ids;

fn ids(list: &str) -> String {
    // A small buffer puts its edges inside line ends.
    match read_ids(std::io::BufReader::with_capacity(3, list.as_bytes()), "list", None) {
        Ok(ids) => ids.iter().map(|id| id.to_string()).collect::<Vec<_>>().join(" "),
        Err(error) => error.to_string(),
    }
}

#[test]
fn no_row_is_lost_to_a_quote() {
    for list in [
        "id\tnote\nQ1\t\"open\nQ2\tplain\n",
        "id\tnote\nQ1\t\"open\nQ2\tclose\"\n",
        "note\tid\n\"open\tQ1\nclose\"\tQ2\n",
        "a\tid\tb\n\"open\tQ1\tclose\"\nx\tQ2\ty\n",
        "\"id\"\t\"note\"\n\"Q1\"\t\"two\nlines\"\n\"Q2\"\t\"a\tb\"\n",
        "?item\t?label\n<http://www.wikidata.org/entity/Q1>\t\"a\"@en\n<http://www.wikidata.org/entity/Q2>\t\"b\"@en\n",
        "\"Q1\nQ2\n",
        "id,note\nQ1,\"two\nQ9 and more,lines\"\nQ2,12\" single\n",
        "id,note\rQ1,\"Weird Al\" Yankovic\rQ2,\"a, \"\"b\"\"\" \r",
    ] {
        assert_eq!(ids(list), "Q1 Q2", "{list}");
    }
}

#[test]
fn a_stray_quote_in_csv_is_refused_with_its_line() {
    for list in [
        "id,note\nQ1,a\nQ2,\"open\nQ3,b\n",
        "id,note\r\nQ1,a\r\nQ2,\"open\r\nQ3,\"b\"\r\nQ4,c\r\n",
        "id;note\n\nQ2;\"open\nQ3;\"again\n",
        "a,id,b\nx,Q1,y\n\"open,Q2,\"y\"\n",
        "id,note\nQ1,a\nQ2,\"last",
    ] {
        assert!(ids(list).starts_with("list:3: a cell opens a quote"), "{list}: {}", ids(list));
    }
}

#[test]
fn quotes_that_may_enclose_a_row_are_refused() {
    for list in [
        "id,note\nQ1,\"Heroes\nQ2,Vinyl 12\"\nQ3,c\n",
        "id;note\r\nQ1;\"Heroes\r\nQ2\r\nQ3;Vinyl 12\"\r\n",
        "note,id\n\"Heroes,Q2\nVinyl 12\",Q3\n",
    ] {
        assert!(
            ids(list).starts_with("list:2: a quoted cell runs over several lines and encloses Q2,"),
            "{}",
            ids(list)
        );
    }
}

#[test]
fn whatever_a_csv_writer_writes_is_read() {
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..2000 {
        let delimiter = *random.choice(b",;\t").unwrap();
        let mut writer = csv::WriterBuilder::new().delimiter(delimiter).from_writer(Vec::new());
        writer.write_record(["before", "id", "after"]).unwrap();
        // A TSV cell with both a tab and a line break cannot be told from two rows.
        let other = if delimiter == b'\t' { " " } else { "\t" };
        for item in ["Q1", "Q2", "Q3"] {
            let mut text =
                || String::from_iter((0..3).map(|_| *random.choice(&["\"", ",", ";", "\n", "a", "", other]).unwrap()));
            writer.write_record([&text(), item, &text()]).unwrap();
        }
        let list = String::from_utf8(writer.into_inner().unwrap()).unwrap();
        assert_eq!(ids(&list), "Q1 Q2 Q3", "{list:?}");
    }
}

#[test]
fn a_long_list_keeps_every_id_and_its_line_numbers() {
    for (ending, capacity) in ["\n", "\r\n", "\r"].into_iter().flat_map(|ending| [(ending, 7), (ending, 4096)]) {
        let line = |number: u32| match number % 100 {
            0 => format!(" wd:Q{number} {ending}"),
            _ => format!("Q{number}{ending}"),
        };
        let list = String::from_iter((1..=3000).map(line));
        let read = |list: &str| read_ids(std::io::BufReader::with_capacity(capacity, list.as_bytes()), "list", None);
        assert!(read(list.trim_end()).unwrap().iter().map(|id| id.number()).eq(1..=3000), "{ending:?}");
        let error = read(&format!("{list}Q12x{ending}Q7{ending}")).unwrap_err().to_string();
        assert!(error.starts_with("list:3001:"), "{ending:?}: {error}");
    }
}
