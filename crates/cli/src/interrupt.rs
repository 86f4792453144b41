//! Ctrl-C, for the commands that stop in good order.

use std::convert::Infallible;
use std::{future, io};

/// An interrupt calls `cancel`, and `work` is still awaited, so that it can end its steps.
pub(crate) async fn interruptible<T>(
    work: impl Future<Output = T>,
    cancel: impl FnOnce(),
) -> io::Result<T> {
    let interrupted = waypost_executor::interrupted()?;
    let watch = async {
        interrupted.await;
        cancel();
        future::pending::<Infallible>().await
    };
    Ok(tokio::select! {
        outcome = work => outcome,
        never = watch => match never {},
    })
}
