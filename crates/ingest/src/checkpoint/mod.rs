//! Work that outlasts a run: the directory and state from which a conversion resumes, and the parts of a dump.

pub mod parts;
pub mod state;
pub mod work_directory;
