//! A table's fields as Parquet's columns. The types are those of its Arrow schema.

use arrow_schema::{DataType, Schema};
use parquet::arrow::ArrowSchemaConverter;
use parquet::schema::types::{ColumnDescPtr, TypePtr};

use crate::Result;

/// A column of Parquet's. A field is one, except that a list of records has one for each field of its records.
pub struct Leaf {
    /// The index of the table's field.
    pub field: usize,
    pub shape: Shape,
    pub data_type: DataType,
    pub column: ColumnDescPtr,
}

#[derive(Clone, Copy)]
pub enum Shape {
    Single,
    List,
    /// The field with this index in a list of records.
    Records(usize),
}

/// The schema for the footer, and its columns in order.
pub fn convert(schema: &Schema) -> Result<(TypePtr, Vec<Leaf>)> {
    let (converted, mut leaves) = (ArrowSchemaConverter::new().convert(schema)?, Vec::new());
    for (field, whole) in schema.fields().iter().enumerate() {
        let mut add = |shape, data_type: &DataType| {
            leaves.push(Leaf { field, shape, data_type: data_type.clone(), column: converted.column(leaves.len()) });
        };
        match whole.data_type() {
            DataType::List(member) => match member.data_type() {
                DataType::Struct(fields) => {
                    fields.iter().enumerate().for_each(|(index, own)| add(Shape::Records(index), own.data_type()));
                }
                data_type => add(Shape::List, data_type),
            },
            data_type => add(Shape::Single, data_type),
        }
    }
    Ok((converted.root_schema_ptr(), leaves))
}
