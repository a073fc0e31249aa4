//! The `[page]` table of the configuration.

use std::net::SocketAddr;

use anyhow::{Context, ensure};
use jiff::SignedDuration;
use reqwest::Url;
use serde::Deserialize;

use crate::boards::Site;

#[derive(Debug, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct PageSettings {
    public_url: Option<String>,
    link_lifetime: SignedDuration,
}

impl Default for PageSettings {
    fn default() -> Self {
        Self { public_url: None, link_lifetime: SignedDuration::from_hours(24) }
    }
}

impl PageSettings {
    pub fn site(&self, listening: SocketAddr) -> anyhow::Result<Site> {
        let own = match listening.ip().is_unspecified() {
            true => format!("http://localhost:{}", listening.port()),
            false => format!("http://{listening}"),
        };
        let plain = |url: &Url| {
            ["http", "https"].contains(&url.scheme()) && url.query().or(url.fragment()).is_none()
        };
        let url = Url::parse(self.public_url.as_ref().unwrap_or(&own)).ok().filter(plain);
        let url =
            url.context("page.public_url must be an address such as https://weighin.example.com")?;
        ensure!(self.link_lifetime.is_positive(), "page.link_lifetime must be above zero");
        Ok(Site { url, link_lifetime: self.link_lifetime })
    }
}
