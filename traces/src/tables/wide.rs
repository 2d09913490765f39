//! Polars' 128-bit integers, for which Arrow has no type.
//!
//! The Arrow reader refuses a whole schema that has one. They are stored as values of 16 bytes are,
//! so two bytes of the schema are changed to say that, and the other columns can then be read.

use arrow_ipc::{Field, Int, Schema, Type};

/// The bytes to change in the buffer that holds `schema`: each position, with its new value.
pub(super) fn patches(schema: Schema) -> Vec<(usize, u8)> {
    let (mut fields, mut patches) = (Vec::from_iter(schema.fields().into_iter().flatten()), Vec::new());
    while let Some(field) = fields.pop() {
        fields.extend(field.children().into_iter().flatten());
        if let Some(integer) = field.type_as_int().filter(|integer| integer.bitWidth() == 128) {
            let (own, its) = (field._tab, integer._tab);
            patches.push((
                own.loc() + usize::from(own.vtable().get(Field::VT_TYPE_TYPE)),
                Type::FixedSizeBinary.0,
            ));
            // A fixed size has its bytes where an integer has its bits.
            patches.push((its.loc() + usize::from(its.vtable().get(Int::VT_BITWIDTH)), 16));
        }
    }
    patches
}

/// An Arrow schema as Parquet's metadata holds it, with those changes made.
pub(super) fn patched(encoded: &str) -> Option<String> {
    use arrow_cast::base64::{BASE64_STANDARD, Engine};
    let mut bytes = BASE64_STANDARD.decode(encoded).ok()?;
    let start = if bytes.starts_with(&[0xff; 4]) { 8 } else { 0 };
    for (at, byte) in patches(arrow_ipc::root_as_message(bytes.get(start..)?).ok()?.header_as_schema()?) {
        bytes[start + at] = byte;
    }
    Some(BASE64_STANDARD.encode(bytes))
}
