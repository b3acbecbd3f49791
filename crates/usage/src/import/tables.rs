//! Converts the rows of each MediaWiki table to wikimill's table for them.

use std::borrow::Cow;

use hashbrown::HashMap;
use wikimill_model::EntityId;

use super::scanner::Field;
use super::sql::{CHUNK_BYTES, Dump, RowSink};
use super::{Listener, Table};
use crate::catalog::WikiFiles;
use crate::records::{Keys, PageRecord, Property, RedirectRecord};
use crate::table::{
    AspectNumbers, PageTableBuilder, PageTableFiles, PageWriter, RowEncoder, UsageBuilder, WorkDirectory,
};
use crate::{Aspect, Invalid, Result};

#[inline]
fn page_id(field: Field) -> Result<u32, Invalid> {
    field.integer().ok_or_else(|| Invalid(format!("a page id is a number from 0 to {}", u32::MAX)))
}

#[inline]
fn entity(field: Field) -> Result<EntityId, Invalid> {
    let text = field.bytes().unwrap_or_default();
    EntityId::parse_ignoring_case(&text).ok_or_else(|| {
        Invalid(format!("{:?} is not an entity id such as Q42, P31, L7-S1 or M5", String::from_utf8_lossy(&text)))
    })
}

fn namespace(field: Field) -> Result<i32, Invalid> {
    field.integer().ok_or_else(|| Invalid("a namespace is a number".into()))
}

struct UsageRows<'a> {
    /// Entity, aspect and page.
    columns: [usize; 3],
    numbers: &'a AspectNumbers,
    known: HashMap<Box<[u8]>, u32>,
    rows: Option<RowEncoder>,
}

impl RowSink for UsageRows<'_> {
    type Output = Option<RowEncoder>;

    #[inline]
    fn row(&mut self, fields: &[Field]) -> Result<()> {
        let [id, aspect, page] = self.columns;
        let (id, page, aspect) =
            (entity(fields[id])?, page_id(fields[page])?, fields[aspect].bytes().unwrap_or_default());
        let number = match self.known.get(&*aspect) {
            Some(&number) => number,
            None => *self.known.entry(aspect.as_ref().into()).or_insert(self.numbers.number(Aspect::parse(&aspect)?)?),
        };
        self.rows.get_or_insert_with(|| RowEncoder::with_capacity(CHUNK_BYTES / 24)).push(id, page, number);
        Ok(())
    }

    fn take_output(&mut self) -> Self::Output {
        self.rows.take()
    }
}

struct PageRows<'a, F>(PageWriter<'a>, &'a F);

impl<F: Fn(&[Field], &mut PageWriter) -> Result<()>> RowSink for PageRows<'_, F> {
    type Output = ();

    fn row(&mut self, fields: &[Field]) -> Result<()> {
        self.1(fields, &mut self.0)
    }

    fn take_output(&mut self) {}
}

/// A new table, with how many rows it holds and how many were rejected.
type Built = Result<(WikiFiles, u64, u64)>;

pub type Builder = fn(&mut Dump, &WorkDirectory, &mut Listener) -> Built;

/// Each table, with how the names of its columns start.
pub const BUILDERS: [(Table, &str, Builder); 4] = [
    (Table::Usage, "eu_", usage),
    (Table::Page, "page_", page),
    (Table::Redirect, "rd_", redirect),
    (Table::PageProps, "pp_", page_props),
];

/// The bytes of an optional column. They are empty for `NULL`, and in old dumps that lack the column.
fn optional<'a>(fields: &[Field<'a>], column: Option<usize>) -> Cow<'a, [u8]> {
    column.and_then(|column| fields[column].bytes()).unwrap_or_default()
}

fn usage(dump: &mut Dump, work_directory: &WorkDirectory, listener: &mut Listener) -> Built {
    let columns = dump.required(["eu_entity_id", "eu_aspect", "eu_page_id"])?;
    let numbers = AspectNumbers::default();
    let mut builder = UsageBuilder::new(work_directory, &numbers, work_directory.resources.memory / 2);
    let new_sink = || UsageRows { columns, numbers: &numbers, known: HashMap::new(), rows: None };
    let commit = |rows: Option<RowEncoder>| rows.map_or(Ok(()), |rows| builder.extend(&rows));
    let rejected = dump.read_rows(work_directory.resources.threads, new_sink, commit, listener)?;
    let table = builder.finish()?;
    let rows = table.rows;
    Ok((WikiFiles { usage: Some(table), ..WikiFiles::default() }, rows, rejected))
}

fn page(dump: &mut Dump, work_directory: &WorkDirectory, listener: &mut Listener) -> Built {
    let [id, ns, title] = dump.required(["page_id", "page_namespace", "page_title"])?;
    let (is_redirect, language) = (dump.column("page_is_redirect"), dump.column("page_lang"));
    let store = |fields: &[Field], writer: &mut PageWriter| {
        let record = PageRecord {
            namespace: namespace(fields[ns])?,
            is_redirect: is_redirect.is_some_and(|column| fields[column].integer() == Some(1)),
            language: &optional(fields, language),
            title: &fields[title].bytes().ok_or_else(|| Invalid("the page has no title".into()))?,
        };
        Ok(writer.push(page_id(fields[id])?, |out| record.encode(out))?)
    };
    page_table(Table::Page, dump, work_directory, listener, store, PageRecord::keys, |files| &mut files.pages)
}

fn redirect(dump: &mut Dump, work_directory: &WorkDirectory, listener: &mut Listener) -> Built {
    let [from, ns, title] = dump.required(["rd_from", "rd_namespace", "rd_title"])?;
    let (interwiki, fragment) = (dump.column("rd_interwiki"), dump.column("rd_fragment"));
    let store = |fields: &[Field], writer: &mut PageWriter| {
        let record = RedirectRecord {
            namespace: namespace(fields[ns])?,
            interwiki: &optional(fields, interwiki),
            fragment: &optional(fields, fragment),
            title: &optional(fields, Some(title)),
        };
        Ok(writer.push(page_id(fields[from])?, |out| record.encode(out))?)
    };
    page_table(Table::Redirect, dump, work_directory, listener, store, |_| Ok([None; 2]), |files| &mut files.redirects)
}

fn page_props(dump: &mut Dump, work_directory: &WorkDirectory, listener: &mut Listener) -> Built {
    let [page, name, value] = dump.required(["pp_page", "pp_propname", "pp_value"])?;
    let store = |fields: &[Field], writer: &mut PageWriter| {
        let property = match fields[name].bytes().as_deref() {
            Some(b"wikibase_item") => Property::Item(entity(fields[value])?),
            Some(b"wikibase-shortdesc") => Property::LocalDescription,
            _ => return Ok(()),
        };
        Ok(writer.push(page_id(fields[page])?, |out| property.encode(out))?)
    };
    page_table(Table::PageProps, dump, work_directory, listener, store, Property::keys, |files| &mut files.properties)
}

fn page_table(
    table: Table,
    dump: &mut Dump,
    work_directory: &WorkDirectory,
    listener: &mut Listener,
    store: impl Fn(&[Field], &mut PageWriter) -> Result<()> + Sync,
    keys_of: fn(&[u8]) -> Keys,
    slot: fn(&mut WikiFiles) -> &mut Option<PageTableFiles>,
) -> Built {
    let (builder, mut files) = (PageTableBuilder::new(work_directory), WikiFiles::default());
    let rejected =
        dump.read_rows(work_directory.resources.threads, || PageRows(builder.writer(), &store), Ok, listener)?;
    let rows = slot(&mut files).insert(builder.finish(table.name(), keys_of)?).rows;
    Ok((files, rows, rejected))
}
