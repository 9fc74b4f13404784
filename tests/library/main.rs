//! The library, through its public API.

mod arrays;
mod batches;
mod contexts;
mod differential;
mod generator;
mod host;
mod limits;
mod manual;
mod programs;
mod properties;
mod runners;
