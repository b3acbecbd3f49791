//! The encodings that writing, linking and reading share.

pub mod common;
mod fault;
pub mod frame;
pub mod key;
pub mod posting;
pub mod record;
pub mod stream;
pub mod term;
