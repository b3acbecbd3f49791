//! The rules about statements, ranks and time: on small cases, and on random entities against a plain reference.

mod cases;
mod random;
mod world;
