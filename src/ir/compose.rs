//! Builds one general function out of arithmetic and a pack's expressions.
