//! What every client of a model server or a target shares.

use std::time::Duration;

use reqwest::header::HeaderMap;
use reqwest::{Client, Url};

/// Makes ring the process's TLS provider. Call it before building any HTTP client.
#[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds without cmake")]
pub fn install_crypto() {
    // The only failure is that a provider is installed already.
    let _ = rustls::crypto::ring::default_provider().install_default();
}

/// A client for one configured address. It follows no redirect, so a secret goes nowhere else.
pub(crate) fn http_client(url: &Url, timeout: Duration) -> Result<Client, String> {
    install_crypto();
    let mut http = Client::builder()
        .redirect(reqwest::redirect::Policy::none())
        .connect_timeout(Duration::from_secs(10))
        .timeout(timeout);
    if url.scheme() == "http" {
        // Loading the system's certificates is slow, and fails where there are none.
        http = http.tls_certs_only([]);
    }
    http.build().map_err(|error| error.to_string())
}

pub(crate) fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let header = |name| headers.get(name)?.to_str().ok();
    let number = |name| header(name)?.trim().parse::<f64>().ok();
    let until_date = || {
        let date = jiff::fmt::rfc2822::parse(header("retry-after")?).ok()?;
        Some(date.timestamp().duration_since(jiff::Timestamp::now()).as_secs_f64())
    };
    let millis = number("retry-after-ms").map(|millis| millis / 1000.0);
    Duration::try_from_secs_f64(millis.or(number("retry-after")).or_else(until_date)?).ok()
}
