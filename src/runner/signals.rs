//! Ctrl-C, and the SIGTERM with which a scheduler ends a job.

use futures_util::{
    FutureExt, StreamExt,
    stream::{self, BoxStream},
};

use crate::{Error, Result};

pub struct Signals(BoxStream<'static, ()>);

impl Signals {
    /// Without `listen` no signal ever comes, and a host program keeps its own handlers.
    pub fn new(listen: bool) -> Result<Self> {
        let signals = if listen { from_system() } else { Ok(stream::pending().boxed()) };
        signals.map(Self).map_err(|error| Error::Unexpected(format!("cannot listen for Ctrl-C: {error}")))
    }

    pub async fn next(&mut self) {
        self.0.next().await;
    }

    /// For work that never waits: fails if a signal has come.
    pub async fn check(&mut self) -> Result<()> {
        // The runtime hears of a signal only when it gets a turn.
        tokio::task::yield_now().await;
        self.next().now_or_never().map_or(Ok(()), |()| Err(Error::Stopped))
    }
}

#[cfg(unix)]
fn from_system() -> std::io::Result<BoxStream<'static, ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let listen = |kind| signal(kind).map(|mut signal| stream::poll_fn(move |context| signal.poll_recv(context)));
    Ok(stream::select(listen(SignalKind::interrupt())?, listen(SignalKind::terminate())?).boxed())
}

#[cfg(windows)]
fn from_system() -> std::io::Result<BoxStream<'static, ()>> {
    let mut signal = tokio::signal::windows::ctrl_c()?;
    Ok(stream::poll_fn(move |context| signal.poll_recv(context)).boxed())
}
