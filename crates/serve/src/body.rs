//! Bodies of requests and responses, held within the server's limits.

use std::time::Duration;

use axum::body::{Body, Bytes, HttpBody};
use axum::http::StatusCode;
use axum::response::Response;
use http_body_util::BodyExt;
use tokio::time::timeout;

use crate::config::Limits;
use crate::connections::{Connection, Reservation, SMALL_BODY_BYTES};
use crate::response::{HttpError, Result};

/// Bytes that keep their reservation for as long as anything holds them.
struct Reserved {
    bytes: Bytes,
    _reservation: Reservation,
}

impl AsRef<[u8]> for Reserved {
    fn as_ref(&self) -> &[u8] {
        &self.bytes
    }
}

/// Reads a request's whole body.
pub async fn receive(mut body: Body, limits: &Limits) -> Result<Bytes> {
    let time = limits.request_time;
    match timeout(time, collect(&mut body, limits.body_bytes)).await {
        Ok(Ok(bytes)) => Ok(bytes),
        Ok(Err(error)) => Err(discard_body(body, error).await),
        Err(_) => Err(HttpError::new(StatusCode::REQUEST_TIMEOUT, format!("the body did not arrive within {time:?}"))),
    }
}

async fn collect(body: &mut Body, most: usize) -> Result<Bytes> {
    let too_large = || {
        HttpError::new(StatusCode::PAYLOAD_TOO_LARGE, format!("a body has at most {most} bytes; send less at a time"))
    };
    let declared = usize::try_from(body.size_hint().lower()).ok().filter(|&size| size <= most).ok_or_else(too_large)?;
    let (connection, mut reservation) = (Connection::current(), Reservation::of(declared).await?);
    let mut bytes = Vec::with_capacity(declared);
    while let Some(frame) = body.frame().await {
        let frame = frame.map_err(|error| HttpError::invalid(format!("cannot read the body: {error}")))?;
        let Ok(piece) = frame.into_data() else { continue };
        let size = bytes.len() + piece.len();
        if size > most {
            return Err(too_large());
        }
        if size > bytes.capacity() {
            let capacity = size.saturating_mul(2).min(most);
            reservation.grow_to(capacity).await?;
            bytes.reserve_exact(capacity - bytes.len());
        }
        bytes.extend_from_slice(&piece);
        connection.note_progress();
    }
    Ok(Bytes::from_owner(Reserved { bytes: bytes.into(), _reservation: reservation }))
}

/// Many clients read no answer until they have sent all, and would see a reset instead of the error.
pub async fn discard_body(mut body: Body, error: HttpError) -> HttpError {
    let discard = async { while let Some(Ok(_)) = body.frame().await {} };
    let _ = timeout(Duration::from_secs(1), discard).await;
    error
}

/// Reserves memory for a large response until the client has taken it. A streamed one sees to that itself.
pub async fn reserve_for(response: Response) -> Result {
    let Some(size) = response.body().size_hint().exact().filter(|&size| size > SMALL_BODY_BYTES as u64) else {
        return Ok(response);
    };
    let (reservation, (head, body)) = (Reservation::of(size as usize).await?, response.into_parts());
    let bytes = body.collect().await.map_err(HttpError::internal)?.to_bytes();
    Ok(Response::from_parts(head, Bytes::from_owner(Reserved { bytes, _reservation: reservation }).into()))
}

/// Text that an editor saved may start with a byte order mark.
pub fn without_bom(body: &[u8]) -> &[u8] {
    body.strip_prefix("\u{feff}".as_bytes()).unwrap_or(body)
}
