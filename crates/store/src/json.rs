//! Appends JSON without building it first.

use wikimill_model::{EntityId, hex};

pub struct Json<'a>(pub &'a mut Vec<u8>);

impl Json<'_> {
    /// Puts a comma unless this starts an object, a list or a member's value.
    #[inline]
    fn separate(&mut self) {
        if !matches!(self.0.last(), None | Some(b'{' | b'[' | b':' | b',' | b'\n')) {
            self.0.push(b',');
        }
    }

    /// Where the next value or member will start.
    #[inline]
    pub fn start(&mut self) -> usize {
        self.separate();
        self.0.len()
    }

    /// Appends a value or members that are JSON already.
    #[inline]
    pub fn raw(&mut self, json: &[u8]) -> &mut Self {
        self.separate();
        self.0.extend_from_slice(json);
        self
    }

    #[inline]
    pub fn number(&mut self, number: impl itoa::Integer) -> &mut Self {
        self.raw(itoa::Buffer::new().format(number).as_bytes())
    }

    #[inline]
    pub fn hex(&mut self, hash: &[u8; 20]) -> &mut Self {
        self.open(b'"').0.extend_from_slice(hex::encode(hash, b'a').as_flattened());
        self.close(b'"')
    }

    #[inline]
    pub fn open(&mut self, bracket: u8) -> &mut Self {
        self.separate();
        self.close(bracket)
    }

    #[inline]
    pub fn close(&mut self, bracket: u8) -> &mut Self {
        self.0.push(bracket);
        self
    }

    #[inline]
    pub fn key(&mut self, name: &str) -> &mut Self {
        self.text(name).close(b':')
    }

    #[inline]
    pub fn property_key(&mut self, number: u32) -> &mut Self {
        self.id(EntityId::property(number)).close(b':')
    }

    #[inline]
    pub fn text(&mut self, text: &str) -> &mut Self {
        // Without an early exit the test is vectorised, and nearly all text passes it.
        if text.bytes().fold(false, |found, byte| found | (byte < 0x20) | (byte == b'"') | (byte == b'\\')) {
            return self.value(text);
        }
        self.open(b'"').0.extend_from_slice(text.as_bytes());
        self.close(b'"')
    }

    #[inline]
    pub fn id(&mut self, id: EntityId) -> &mut Self {
        id.write(self.open(b'"').0);
        self.close(b'"')
    }

    pub fn ids(&mut self, ids: &[EntityId]) -> &mut Self {
        self.open(b'[');
        ids.iter().for_each(|&id| _ = self.id(id));
        self.close(b']')
    }

    pub fn value(&mut self, value: impl serde::Serialize) -> &mut Self {
        self.separate();
        serde_json::to_writer(&mut *self.0, &value).expect("text and numbers always serialize");
        self
    }
}
