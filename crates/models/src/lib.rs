//! What evenhand asks of a language model, and the adapters that ask hosted ones.

mod model;
pub mod remote;
mod reply;
mod request;

pub use model::{Abilities, Model, Replies};
pub use reply::{Activation, Failure, FailureKind, Outcome, Reply, Usage};
pub use request::{Length, Message, Request, Role, Task};
