//! Fetches the files that people send, from the platform's own hosts and no others.

use std::time::Duration;

use reqwest::header::{CONTENT_DISPOSITION, CONTENT_TYPE};
use reqwest::{Client, StatusCode, Url, redirect};

use super::platform::{Attachment, Failure};
use super::wording;
use crate::files::{MAX_UPLOAD_BYTES, Upload};

const PATIENCE: Duration = Duration::from_secs(60);
const MOST_REDIRECTS: usize = 5;

pub struct Downloader {
    pub client: Client,
    hosts: Hosts,
    /// What to say when a web page comes in place of the file.
    shut_out: &'static str,
}

#[derive(Clone)]
pub struct Hosts {
    /// Each stands for its subdomains too.
    pub domains: &'static [&'static str],
    /// A proxy that the operator has put in the platform's place.
    pub proxy: Option<Url>,
}

impl Downloader {
    pub fn new(hosts: Hosts, shut_out: &'static str) -> Result<Self, Failure> {
        let known = hosts.clone();
        let redirects = redirect::Policy::custom(move |attempt| {
            match known.include(attempt.url()) && attempt.previous().len() <= MOST_REDIRECTS {
                true => attempt.follow(),
                false => attempt.stop(),
            }
        });
        let client =
            Client::builder().redirect(redirects).connect_timeout(PATIENCE).read_timeout(PATIENCE);
        Ok(Self { client: client.build().map_err(unreachable)?, hosts, shut_out })
    }

    pub async fn fetch(&self, file: &Attachment, token: Option<&str>) -> Result<Upload, Failure> {
        let url = file.url.parse().ok().filter(|url| self.hosts.include(url)).ok_or_else(|| {
            Failure::Refused("I read only files that are uploaded here, not linked.".to_owned())
        })?;
        let request = token.into_iter().fold(self.client.get(url), |get, it| get.bearer_auth(it));
        let mut response = request.send().await.map_err(unreachable)?;
        let (status, headers) = (response.status(), response.headers());
        if status.is_server_error() || status == StatusCode::TOO_MANY_REQUESTS {
            return Err(Failure::passing(status));
        }
        let html =
            headers.get(CONTENT_TYPE).is_some_and(|it| it.as_ref().starts_with(b"text/html"));
        if !status.is_success() || (html && !headers.contains_key(CONTENT_DISPOSITION)) {
            return Err(Failure::Refused(self.shut_out.to_owned()));
        }
        let promised = response.content_length().unwrap_or(0) as usize;
        let mut bytes = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(unreachable)? {
            if promised.max(bytes.len() + chunk.len()) > MAX_UPLOAD_BYTES {
                return Err(Failure::Refused(wording::upload_too_large()));
            }
            bytes.extend(chunk);
        }
        Ok(Upload::new(file.name.clone(), bytes))
    }
}

impl Hosts {
    fn include(&self, url: &Url) -> bool {
        let host = format!(".{}", url.domain().unwrap_or_default());
        let known = self.domains.iter().any(|domain| host.ends_with(&format!(".{domain}")));
        (known && url.scheme() == "https")
            || self.proxy.as_ref().is_some_and(|proxy| proxy.origin() == url.origin())
    }
}

/// A file's address may be signed, so it is left out.
pub fn unreachable(error: reqwest::Error) -> Failure {
    Failure::passing(error.without_url())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_platforms_hosts_are_known() {
        let hosts = Hosts { domains: &["chat.test"], proxy: "http://127.0.0.1:9/api".parse().ok() };
        for (url, known) in [
            ("https://files.chat.test/a.csv", true),
            ("http://127.0.0.1:9/files/a.csv", true),
            ("http://files.chat.test/a.csv", false),
            ("https://notchat.test/a.csv", false),
            ("https://chat.test.other.test/a.csv", false),
            ("http://127.0.0.1:10/a.csv", false),
        ] {
            assert_eq!(hosts.include(&url.parse().unwrap()), known, "{url}");
        }
    }
}
