//! Tests of the library, in one program so that it links once.

mod derived;
mod import;
mod model;
mod pages;
mod support;
