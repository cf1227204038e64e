//! Reading a request's body within the limits on its size and speed.

use std::sync::Arc;

use http_body_util::BodyExt;
use http_body_util::channel::Sender;
use hyper::body::{Body, Bytes, Incoming};
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

use crate::deadline::Deadline;
use crate::limits::{Limits, MAX_BODY_BYTES};
use crate::refusal::Rejection;

pub struct Upload {
    pub length: u64,
    /// The whole body if it came in chunks, and otherwise empty.
    buffered: Vec<u8>,
    /// One permit for each buffered byte.
    memory: Option<OwnedSemaphorePermit>,
    unread: Incoming,
    deadline: Deadline,
}

impl Upload {
    /// Finds the body's length. A chunked body is read into memory for this, since tiny_http
    /// would take one that was cut off for a whole one.
    pub async fn start(body: Incoming, limits: &Limits, memory: &Arc<Semaphore>) -> Result<Self, Rejection> {
        let declared = body.size_hint().exact();
        let mut upload =
            Self { length: 0, buffered: Vec::new(), memory: None, unread: body, deadline: Deadline::for_body(limits) };
        upload.deadline.start();
        upload.length = match declared {
            Some(length) if length > MAX_BODY_BYTES as u64 => return Err(Rejection::LARGE_BODY),
            Some(length) => length,
            None if limits.chunked_bytes == 0 => return Err(Rejection::NO_LENGTH),
            None => upload.buffer(memory).await?,
        };
        Ok(upload)
    }

    async fn buffer(&mut self, memory: &Arc<Semaphore>) -> Result<u64, Rejection> {
        while let Some(data) = self.next_data().await? {
            if self.buffered.len() + data.len() > MAX_BODY_BYTES {
                return Err(Rejection::LARGE_BODY);
            }
            let more = Arc::clone(memory).try_acquire_many_owned(data.len() as u32).or(Err(Rejection::NO_MEMORY))?;
            match &mut self.memory {
                Some(held) => held.merge(more),
                None => self.memory = Some(more),
            }
            self.buffered.extend_from_slice(&data);
        }
        Ok(self.buffered.len() as u64)
    }

    /// Reads the body to its end even if the server has refused it.
    /// Many clients send all of it before they read a reply.
    pub async fn send_to(&mut self, mut server: Sender<Bytes>) -> Result<(), Rejection> {
        let mut next = Some(Bytes::from(std::mem::take(&mut self.buffered)));
        while let Some(data) = next {
            if !data.is_empty() {
                let _ = self.deadline.run(server.send_data(data)).await.ok_or(Rejection::SLOW_SERVER)?;
            }
            next = self.next_data().await?;
        }
        Ok(())
    }

    async fn next_data(&mut self) -> Result<Option<Bytes>, Rejection> {
        let Some(frame) = self.deadline.run(self.unread.frame()).await.ok_or(Rejection::SLOW_BODY)? else {
            return Ok(None);
        };
        // Trailers are dropped.
        let data = frame.or(Err(Rejection::BROKEN_BODY))?.into_data().unwrap_or_default();
        self.deadline.extend_for(data.len());
        Ok(Some(data))
    }
}
