//! `formats/store.md`, to the letter. Terms are strings in N-Triples syntax.

use std::fmt::Write;
use std::path::Path;

use crate::tables::{Blobs, Bytes, manifest};

const RDF_TYPE: &str = "<http://www.w3.org/1999/02/22-rdf-syntax-ns#type>";

pub fn vocabulary() -> Vec<String> {
    let (page, mut iris) = (crate::page("store.md"), Vec::new());
    for row in page
        .split("## Vocabulary")
        .nth(1)
        .unwrap()
        .lines()
        .filter(|line| line.contains("`http") || line.contains("`urn"))
    {
        let cells = Vec::from_iter(row.split('|').map(|cell| cell.trim_matches([' ', '`'])));
        assert_eq!(cells[1], iris.len().to_string());
        iris.extend(cells[3].split(' ').map(|name| format!("{}{name}", cells[2])));
    }
    iris
}

fn families() -> Vec<String> {
    let page = crate::page("store.md");
    let list = page.lines().find_map(|line| line.strip_prefix("The families' paths, from 0: ")).unwrap();
    list.split(", ").map(|path| path.trim_matches(['`', '.']).replace("nothing", "")).collect()
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().fold(String::new(), |text, byte| format!("{text}{byte:02x}"))
}

fn quoted(text: &str) -> String {
    oxrdf::Literal::from(text).to_string()
}

fn entity(bytes: &mut Bytes<'_>) -> String {
    let head = bytes.varint();
    let id = format!("{}{}", char::from(b"QPLLLEM"[head & 7]), head >> 3);
    if let 3 | 4 = head & 7 { format!("{id}-{}{}", ["F", "S"][(head & 7) - 3], bytes.varint()) } else { id }
}

fn language(code: usize) -> String {
    [code / 27 % 27, code % 27, code / 729]
        .into_iter()
        .filter(|&letter| letter > 0)
        .map(|letter| char::from(96 + letter as u8))
        .collect()
}

fn frame(bytes: &mut Bytes<'_>) -> Vec<u8> {
    let (length, content) = (bytes.varint(), bytes.prefixed());
    if content.len() == length { content.to_vec() } else { zstd::bulk::decompress(content, length).unwrap() }
}

struct Globals {
    base: String,
    data: String,
    vocabulary: Vec<String>,
    families: Vec<String>,
    /// For each kind, its terms by ordinal.
    stored: [Vec<String>; 4],
    uses: Vec<usize>,
    common: Vec<u8>,
}

struct Stream<'a> {
    structure: Vec<u8>,
    slots: usize,
    texts: Vec<String>,
    uuids: &'a [u8],
    first_use: usize,
}

impl<'a> Stream<'a> {
    fn read(bytes: &mut Bytes<'a>, slots: usize, next_use: &mut usize, globals: &Globals) -> Self {
        let first_use = *next_use;
        *next_use += bytes.varint();
        let (structure, entries, mut next_common) = (frame(bytes), frame(bytes), 0);
        let text = |entry: &'_ [u8]| {
            match *entry {
                [254] => {}
                [254, a, b, c] => next_common = usize::from(a) << 14 | usize::from(b) << 7 | usize::from(c),
                _ => return String::from_utf8(entry.to_vec()).unwrap(),
            }
            next_common += 1;
            String::from_utf8(globals.common.split(|&byte| byte == 255).nth(next_common - 1).unwrap().to_vec()).unwrap()
        };
        Self {
            structure,
            slots,
            texts: entries.split(|&byte| byte == 255).map(text).collect(),
            uuids: bytes.prefixed(),
            first_use,
        }
    }

    fn slot<'s>(&'s self, slot: usize, owner: &str, globals: &'s Globals) -> Slot<'s> {
        let mut bytes = Bytes(&self.structure);
        let lists = [(); 4].map(|()| Vec::from_iter((0..self.slots).map(|_| bytes.varint())));
        let [start, texts, stored, uuids] = lists.each_ref().map(|list| list[..slot].iter().sum::<usize>());
        let (bytes, uuids) = (Bytes(&bytes.0[start..][..lists[0][slot]]), Bytes(&self.uuids[16 * uuids..]));
        Slot {
            stream: self,
            globals,
            bytes,
            uuids,
            counters: [[texts; 2], [stored; 2]],
            owner: owner.into(),
            property: 0,
        }
    }
}

struct Slot<'a> {
    stream: &'a Stream<'a>,
    globals: &'a Globals,
    bytes: Bytes<'a>,
    uuids: Bytes<'a>,
    /// `count` and `successor`, of texts and of stored terms.
    counters: [[usize; 2]; 2],
    owner: String,
    property: u32,
}

impl Slot<'_> {
    fn mention(&mut self, which: usize) -> usize {
        let [count, successor] = self.counters[which];
        let mention = self.bytes.varint();
        let number = *[successor, count, successor.wrapping_sub(1)].get(mention).unwrap_or(&mention.wrapping_sub(3));
        self.counters[which] = [count + usize::from(number == count), number + 1];
        number
    }

    fn text(&mut self) -> String {
        quoted(&self.stream.texts[self.mention(0)])
    }

    fn property_iri(&self, family: usize) -> String {
        format!("<{}prop/{}P{}>", self.globals.base, self.globals.families[family], self.property)
    }

    fn statement(&mut self, owner: &str, form: u8, uuid_in_place: bool) -> String {
        let owner = if form % 2 == 1 { owner[..1].to_lowercase() + &owner[1..] } else { owner.into() };
        let name = if form >= 4 {
            self.bytes.text().to_owned()
        } else {
            let uuid = if uuid_in_place { &mut self.bytes } else { &mut self.uuids };
            let name = [4, 2, 2, 2, 6].map(|length| hex(uuid.take(length))).join("-");
            if form >= 2 { name.to_uppercase() } else { name }
        };
        format!("<{}entity/statement/{owner}-{name}>", self.globals.base)
    }

    fn term(&mut self) -> String {
        let Globals { base, data, vocabulary, .. } = self.globals;
        let xsd = |text: String, name: &str| format!("\"{text}\"^^<http://www.w3.org/2001/XMLSchema#{name}>");
        match usize::from(self.bytes.byte()) {
            code @ ..0x80 => format!("<{}>", vocabulary[code]),
            code @ 0x80..0x90 => {
                self.property = (self.bytes.varint() as u32).wrapping_add(if code == 0x80 { self.property } else { 0 });
                self.property_iri(code - 0x80)
            }
            code @ 0x90..0xa0 => self.property_iri(code - 0x90),
            0xa0 => format!("<{base}entity/Q{}>", self.bytes.varint()),
            0xa1 => format!("<{base}entity/{}>", entity(&mut self.bytes)),
            0xa2 => format!("<{data}{}>", entity(&mut self.bytes)),
            0xa3 => format!("<{}>", vocabulary[usize::from(self.bytes.byte())].replace("ontology#", "ontology-beta#")),
            0xa4 => {
                let (owner, form) = (entity(&mut self.bytes), self.bytes.byte());
                self.statement(&owner, form, true)
            }
            0xa5 => format!("<{base}entity/{}>", self.owner),
            0xa6 => xsd(self.bytes.varint().to_string(), "integer"),
            0xa7 => {
                let shape = usize::from(self.bytes.byte());
                let digits = format!("{:01$}", self.bytes.varint(), shape / 2 + 1);
                let (whole, fraction) = digits.split_at(digits.len() - shape / 2);
                xsd(format!("{}{whole}.{fraction}", ["+", "-"][shape % 2]).trim_end_matches('.').into(), "decimal")
            }
            code @ (0xa8 | 0xa9) => {
                let (year, month, day) = (self.bytes.zigzag() + 2000, self.bytes.byte(), self.bytes.byte());
                let (second, width) = (if code == 0xa9 { self.bytes.varint() } else { 0 }, 4 + usize::from(year < 0));
                let time = format!("{:02}:{:02}:{:02}", second / 3600, second / 60 % 60, second % 60);
                xsd(format!("{year:0width$}-{month:02}-{day:02}T{time}Z"), "dateTime")
            }
            code @ 0xaa..=0xae => {
                let annotation = match code {
                    0xab => format!("@{}", language(self.bytes.varint())),
                    0xac => format!("@{}", self.bytes.text()),
                    0xad => format!("^^<{}>", vocabulary[self.bytes.varint()]),
                    0xae => format!("^^<{}>", self.bytes.text()),
                    _ => String::new(),
                };
                self.text() + &annotation
            }
            code => {
                self.globals.stored[code - 0xb0][self.globals.uses[self.stream.first_use + self.mention(1)]].clone()
            }
        }
    }

    /// Each pair with the `property` after its predicate.
    fn pairs(&mut self) -> Vec<(String, u32, String)> {
        std::iter::from_fn(|| (!self.bytes.0.is_empty()).then(|| (self.term(), self.property, self.term()))).collect()
    }

    fn terms(&mut self, predicates: &[&str], emit: &mut impl FnMut(&str, &str)) {
        let mut code = 0;
        while !self.bytes.0.is_empty() {
            let (bits, mark) = match self.bytes.varint() {
                1 => (self.bytes.byte(), self.bytes.varint()),
                mark => (7, mark),
            };
            code += mark.saturating_sub(2);
            let tag = if mark == 0 { self.bytes.text().into() } else { language(code) };
            let literal = format!("{}@{tag}", self.text());
            for (_, name) in predicates.iter().enumerate().filter(|(bit, _)| bits >> bit & 1 == 1) {
                emit(
                    &format!("<{}>", self.globals.vocabulary.iter().find(|iri| iri.ends_with(name)).unwrap()),
                    &literal,
                );
            }
        }
    }

    fn statements(&mut self, subject: &str, claims: &[(String, u32, String)], emit: &mut impl FnMut(&str, &str, &str)) {
        let wikibase = |name: &str| format!("<http://wikiba.se/ontology#{name}>");
        let mut next = 0;
        while !self.bytes.0.is_empty() {
            let flags = self.bytes.byte();
            let node = self.statement(&self.owner.clone(), flags >> 4 & 7, false);
            if flags & 3 > 0 {
                emit(
                    &node,
                    &wikibase("rank"),
                    &wikibase(["NormalRank", "PreferredRank", "DeprecatedRank"][usize::from(flags & 3) - 1]),
                );
            }
            for (_, class) in [(4, "BestRank"), (8, "Statement")].iter().filter(|(bit, _)| flags & bit > 0) {
                emit(&node, RDF_TYPE, &wikibase(class));
            }
            if flags >= 128 {
                next += self.bytes.zigzag() + 1;
                self.property = claims[next as usize - 1].1;
                emit(&node, &self.property_iri(4), &claims[next as usize - 1].2);
            } else {
                self.property = self.bytes.varint() as u32;
            }
            if self.property != 0 {
                emit(subject, &self.property_iri(2), &node);
            }
            for _ in 0..self.bytes.varint() {
                let predicate = self.term();
                let object = if self.bytes.0[0] == 255 {
                    self.bytes.byte();
                    claims[(next + self.bytes.zigzag()) as usize].2.clone()
                } else {
                    self.term()
                };
                emit(&node, &predicate, &object);
            }
        }
    }
}

/// The store as N-Triples.
pub fn read(directory: &Path) -> String {
    let manifest = manifest(&directory.join("manifest"), "wikimill-store 1");
    let table = |name: &str| Blobs::of_table(directory, &manifest, name);
    let [base, data] = ["base", "data"].map(|name| manifest["namespaces"][name].as_str().unwrap().to_owned());
    let hashes = |name: &str, width| {
        table(&format!("{name}s")).joined().chunks(width).map(|hash| format!("<{base}{name}/{}>", hex(hash))).collect()
    };
    let keys = |name| table(name).keys().into_iter().map(|key| String::from_utf8(key).unwrap());
    let (iris, blanks) =
        (keys("iris").map(|iri| format!("<{iri}>")), keys("blanks").map(|key| key.replacen("0:", "_:", 1)));
    let stored = [hashes("reference", 20), hashes("value", 16), iris.collect(), blanks.collect()];
    let (uses, common) = (table("uses").column(), table("common-texts").joined());
    assert!(!common.is_empty());
    let globals = &Globals { base, data, vocabulary: vocabulary(), families: families(), stored, uses, common };

    let mut text = String::new();
    let mut emit =
        |subject: &str, predicate: &str, object: &str| writeln!(text, "{subject} {predicate} {object} .").unwrap();
    for (_, page) in table("pages").blobs {
        let mut bytes = Bytes(&page);
        let (mut next_use, slots, _) = (bytes.varint(), bytes.varint(), entity(&mut bytes));
        let streams = [(); 6].map(|()| Stream::read(&mut bytes, slots, &mut next_use, globals));
        for slot in 0..slots {
            let mut head = streams[0].slot(slot, "", globals);
            head.owner = entity(&mut head.bytes);
            let part = |stream: usize| streams[stream].slot(slot, &head.owner, globals);
            let subject = format!("<{}entity/{}>", globals.base, head.owner);
            for (stream, predicates) in
                [(1, &["#label", "#prefLabel", "/name"][..]), (2, &["/description"]), (3, &["#altLabel"])]
            {
                part(stream).terms(predicates, &mut |predicate, object| emit(&subject, predicate, object));
            }
            let claims = part(4).pairs();
            part(5).statements(&subject, &claims, &mut emit);
            let (about_data, data) = (head.bytes.varint(), format!("<{}{}>", globals.data, head.owner));
            for (index, (predicate, _, object)) in head.pairs().iter().chain(&claims).enumerate() {
                emit(if index < about_data { &data } else { &subject }, predicate, object);
            }
        }
    }

    let subjects = table("node-subjects").column();
    for (first, block) in table("nodes").blobs {
        let mut bytes = Bytes(&block);
        let (mut next_use, slots) = (bytes.varint(), bytes.varint());
        let stream = Stream::read(&mut bytes, slots, &mut next_use, globals);
        for (slot, subject) in subjects[first..][..slots].iter().enumerate() {
            let subject = &globals.stored[subject >> 60][subject % (1 << 60)];
            stream
                .slot(slot, "", globals)
                .pairs()
                .iter()
                .for_each(|(predicate, _, object)| emit(subject, predicate, object));
        }
    }

    let titles =
        table("titles").keys().into_iter().zip(table("title-items").column()).zip(table("title-flags").column());
    for ((key, item), flags) in titles.filter(|(_, flags)| flags & 1 == 1) {
        let host = manifest["sites"][usize::from(key[0]) << 8 | usize::from(key[1])]["host"].as_str().unwrap();
        let tag = manifest["link_languages"][flags >> 2].as_str().unwrap();
        let spell = |&byte: &u8| match byte {
            b' ' => "_".to_owned(),
            _ if byte.is_ascii_alphanumeric() || b"-_.;@$!*(),/~:".contains(&byte) => char::from(byte).into(),
            _ => format!("%{byte:02X}"),
        };
        let url = format!("<https://{host}/wiki/{}>", String::from_iter(key[2..].iter().map(spell)));
        emit(&url, RDF_TYPE, "<http://schema.org/Article>");
        emit(&url, "<http://schema.org/about>", &format!("<{}entity/Q{item}>", globals.base));
        emit(&url, "<http://schema.org/inLanguage>", &quoted(tag));
        emit(&url, "<http://schema.org/isPartOf>", &format!("<https://{host}/>"));
        emit(&url, "<http://schema.org/name>", &format!("{}@{tag}", quoted(str::from_utf8(&key[2..]).unwrap())));
    }
    text
}
