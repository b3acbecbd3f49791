//! Decompresses labels and descriptions some dozens at a time, which is far quicker than one by one.

use std::rc::Rc;

use wikimill_disk::{Malformed, SymbolDecoder};
use wikimill_model::value::DataValue;

use crate::facts::Facts;

/// The codes and their texts then stay in the CPU's nearest cache.
const CODES_AT_ONCE: usize = 2048;

/// Where a value is among the facts.
#[derive(Clone, Copy)]
pub struct Target {
    /// The wanted qualifier among whose values it is, if it is no main value.
    pub qualifier: Option<u32>,
    pub index: u32,
}

/// Values that wait for their texts.
pub struct PendingTexts {
    symbols: Rc<SymbolDecoder>,
    codes: Vec<u8>,
    /// Each with the end of its codes.
    targets: Vec<(Target, u32)>,
    places: Vec<u32>,
    buffer: Vec<u8>,
}

impl PendingTexts {
    pub fn new(symbols: Rc<SymbolDecoder>) -> Self {
        Self { symbols, codes: Vec::new(), targets: Vec::new(), places: Vec::new(), buffer: Vec::new() }
    }

    /// For the codes that are added from now on.
    pub fn use_symbols(&mut self, symbols: Rc<SymbolDecoder>, facts: &mut Facts) -> Result<(), Malformed> {
        if !Rc::ptr_eq(&self.symbols, &symbols) {
            self.flush(facts)?;
            self.symbols = symbols;
        }
        Ok(())
    }

    /// The value must be among the facts already.
    #[inline(always)]
    pub fn add(&mut self, codes: &[u8], target: Target, facts: &mut Facts) -> Result<(), Malformed> {
        self.codes.extend_from_slice(codes);
        self.targets.push((target, self.codes.len() as u32));
        if self.codes.len() < CODES_AT_ONCE { Ok(()) } else { self.flush(facts) }
    }

    /// Gives the values their texts.
    pub fn flush(&mut self, facts: &mut Facts) -> Result<(), Malformed> {
        let texts = self.symbols.decompress_all(&self.codes, &mut self.places, &mut self.buffer)?;
        let texts = simdutf8::basic::from_utf8(texts).map_err(|_| Malformed)?;
        let (all, mut start) = (facts.text.push(texts), 0);
        for (Target { qualifier, index }, end) in self.targets.drain(..) {
            let values = qualifier.map_or(&mut facts.values, |list| &mut facts.qualifiers[list as usize]);
            let end = self.places[end as usize] as usize;
            match &mut values.members[index as usize] {
                DataValue::Text(text) | DataValue::Monolingual { text, .. } if texts.is_char_boundary(end) => {
                    *text = all.part(std::mem::replace(&mut start, end)..end);
                }
                _ => return Err(Malformed),
            }
        }
        self.codes.clear();
        Ok(())
    }
}
