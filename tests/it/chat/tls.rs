//! Each client stack opens TLS in the one binary, where their crypto providers could clash.
//!
//! The certificate is its own issuer, is good only for 127.0.0.1, and guards nothing.

use std::io::Read;
use std::net::TcpListener;
use std::sync::Arc;

use parking_lot::Mutex;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ServerConfig, ServerConnection, StreamOwned};

use super::office::Office;

const IDENTITY: &str = include_str!("loopback.pem");
/// serenity trusts only the public authorities compiled into it. It gets as far as decrypting
/// the certificate, and then says so.
const DISTRUSTED: &str = "received fatal alert: UnknownCA";

/// Notes how each connection began: with a request, or with an error.
struct TlsServer {
    address: String,
    heard: Arc<Mutex<Vec<String>>>,
}

impl TlsServer {
    fn start() -> Self {
        weighin::model::install_crypto();
        let certificate = CertificateDer::from_pem_slice(IDENTITY.as_bytes()).unwrap();
        let key = PrivateKeyDer::from_pem_slice(IDENTITY.as_bytes()).unwrap();
        let config =
            ServerConfig::builder_with_provider(CryptoProvider::get_default().unwrap().clone());
        let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
        let config = Arc::new(config.with_single_cert(vec![certificate], key).unwrap());
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap().to_string();
        let heard: Arc<Mutex<Vec<String>>> = Arc::default();
        let notes = heard.clone();
        std::thread::spawn(move || {
            for socket in listener.incoming().flatten() {
                let connection = ServerConnection::new(config.clone()).unwrap();
                let mut start = [0; 64];
                let note = match StreamOwned::new(connection, socket).read(&mut start) {
                    Ok(length) => String::from_utf8_lossy(&start[..length]).into_owned(),
                    Err(error) => error.to_string(),
                };
                notes.lock().push(note);
            }
        });
        Self { address, heard }
    }

    async fn hears(&self, office: &Office, start: &str) {
        let heard = |_: &_| self.heard.lock().iter().any(|it| it.starts_with(start)).then_some(());
        office.until(start, heard).await;
    }
}

fn set(office: &mut Office, name: &str, value: String) {
    office.weighin.environment.push((name.to_owned(), value));
}

async fn trusting_office(office: impl Future<Output = Office>) -> Office {
    let mut office = office.await;
    office.weighin.write("roots.pem", IDENTITY);
    set(&mut office, "SSL_CERT_FILE", "roots.pem".to_owned());
    office
}

#[tokio::test(flavor = "multi_thread")]
async fn the_web_clients_of_discord_slack_and_the_model_open_tls_together() {
    let (tls, mut office) = (TlsServer::start(), trusting_office(Office::on_slack()).await);
    set(&mut office, "DISCORD_TOKEN", "token".to_owned());
    for name in ["WEIGHIN_DISCORD_API_URL", "WEIGHIN_SLACK_API_URL", "OPENAI_BASE_URL"] {
        set(&mut office, name, format!("https://{}", tls.address));
    }
    let server = office.weighin.serve().await;
    let records = serde_json::json!([{"id": "1", "text": "Down"}, {"id": "2", "text": "Slow"}]);
    let board = serde_json::json!({"task": "Urgency", "scale": {"min": 1, "max": 2}, "records": records, "start": true});
    server.rest.post("/v1/boards", board).await;
    for start in [DISTRUSTED, "POST /auth.test", "POST /chat/completions"] {
        tls.hears(&office, start).await;
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_sockets_of_discord_and_slack_open_tls_together() {
    let (tls, mut office) = (TlsServer::start(), trusting_office(Office::on_slack()).await);
    let discord = Office::on_discord().await;
    for (name, value) in discord.service.environment() {
        set(&mut office, name, value);
    }
    for office in [&office, &discord] {
        office.state().socket_url = Some(format!("wss://{}/socket", tls.address));
    }
    let _server = office.weighin.serve().await;
    tls.hears(&office, DISTRUSTED).await;
    tls.hears(&office, "GET /socket").await;
}
