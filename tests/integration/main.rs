//! Tests of the built binary. They are one crate, so that it is linked once.

mod support;

mod lint;
mod raymond;
