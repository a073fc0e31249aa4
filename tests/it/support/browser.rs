//! Chromium, driven by its DevTools protocol over a pipe.

use std::os::unix::fs::MetadataExt;
use std::process::Stdio;
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::process::{Child, ChildStdout, Command};

use super::team::PATIENCE;

const FLAGS: &str = "--headless --disable-gpu --disable-quic --no-first-run --disable-sync \
    --disable-background-networking --disable-component-update --no-proxy-server \
    --remote-debugging-pipe";

/// One tab. The browser ends when this is dropped.
pub struct Browser {
    process: Child,
    replies: BufReader<ChildStdout>,
    session: Option<Value>,
    events: Vec<Value>,
    _profile: TempDir,
}

impl Browser {
    pub async fn start() -> Self {
        let profile = tempfile::tempdir().unwrap();
        let as_root = profile.path().metadata().unwrap().uid() == 0;
        // Chromium reads commands from descriptor 3 and answers on 4.
        let mut process = Command::new("sh")
            .args(["-c", r#"exec chromium "$@" 3<&0 4>&1 >/dev/null 2>&1"#, "chromium"])
            .args(FLAGS.split_whitespace())
            .args(as_root.then_some("--no-sandbox"))
            .arg(format!("--user-data-dir={}", profile.path().display()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .kill_on_drop(true)
            .spawn()
            .unwrap();
        let replies = BufReader::new(process.stdout.take().unwrap());
        let mut browser =
            Self { process, replies, session: None, events: Vec::new(), _profile: profile };
        let tab = browser.call("Target.createTarget", json!({"url": "about:blank"})).await;
        let attach = json!({"targetId": tab["targetId"], "flatten": true});
        browser.session =
            Some(browser.call("Target.attachToTarget", attach).await["sessionId"].take());
        for domain in ["Runtime", "Log", "Network"] {
            browser.call(&format!("{domain}.enable"), json!({})).await;
        }
        let still = json!({"features": [{"name": "prefers-reduced-motion", "value": "reduce"}]});
        browser.call("Emulation.setEmulatedMedia", still).await;
        browser.resize(1400, 900).await;
        browser
    }

    pub async fn open(&mut self, url: &str) {
        assert!(url.starts_with("http://127.0.0.1:") || url.starts_with("file:///"), "{url}");
        self.call("Page.navigate", json!({"url": url})).await;
    }

    pub async fn resize(&mut self, width: u32, height: u32) {
        let screen = json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": width < 700});
        self.call("Emulation.setDeviceMetricsOverride", screen).await;
    }

    pub async fn evaluate(&mut self, script: &str) -> Value {
        let request = json!({"expression": script, "returnByValue": true, "awaitPromise": true});
        self.call("Runtime.evaluate", request).await["result"]["value"].take()
    }

    /// The text of everything that `selector` finds, a line each.
    pub async fn text(&mut self, selector: &str) -> String {
        let script =
            format!("[...document.querySelectorAll({selector:?})].map(it => it.innerText)");
        let found = self.evaluate(&script).await;
        let texts = found.as_array().into_iter().flatten().filter_map(Value::as_str);
        itertools::join(texts, "\n")
    }

    /// Waits until what `selector` finds holds `phrase`.
    pub async fn sees(&mut self, selector: &str, phrase: &str) {
        let started = Instant::now();
        loop {
            let text = self.text(selector).await;
            if text.contains(phrase) {
                return;
            }
            let faults = self.faults();
            assert!(
                started.elapsed() < PATIENCE,
                "no {phrase:?} in {selector}: {text}\n{faults:?}"
            );
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    }

    /// The middle of the first thing that `selector` finds with `phrase` in it.
    pub async fn middle(&mut self, selector: &str, phrase: &str) -> (f64, f64) {
        self.sees(selector, phrase).await;
        // The page repaints after a click or a scroll, and a press on what it replaces is lost.
        let script = format!(
            "(async () => {{
                const drawn = () => new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)));
                const found = () => [...document.querySelectorAll({selector:?})].find(it => it.innerText.includes({phrase:?}));
                await drawn();
                found().scrollIntoView({{block: 'nearest'}});
                await drawn();
                const box = found().getBoundingClientRect();
                return [box.x + box.width / 2, box.y + box.height / 2] }})()"
        );
        serde_json::from_value(self.evaluate(&script).await).unwrap()
    }

    pub async fn click(&mut self, selector: &str, phrase: &str) {
        let point = self.middle(selector, phrase).await;
        self.drag(point, point).await;
    }

    pub async fn drag(&mut self, from: (f64, f64), to: (f64, f64)) {
        for (kind, (x, y)) in [("mousePressed", from), ("mouseMoved", to), ("mouseReleased", to)] {
            let event = json!({"type": kind, "x": x, "y": y, "button": "left", "clickCount": 1});
            self.call("Input.dispatchMouseEvent", event).await;
        }
    }

    pub async fn press(&mut self, keys: &[&str]) {
        for &key in keys {
            let (code, text) = match key {
                "Tab" => (9, ""),
                "Enter" => (13, "\r"),
                "Escape" => (27, ""),
                "End" => (35, ""),
                "ArrowUp" => (38, ""),
                "ArrowRight" => (39, ""),
                "ArrowDown" => (40, ""),
                sign => (0, sign),
            };
            for kind in ["keyDown", "keyUp"] {
                let event =
                    json!({"type": kind, "key": key, "windowsVirtualKeyCode": code, "text": text});
                self.call("Input.dispatchKeyEvent", event).await;
            }
        }
    }

    pub async fn write(&mut self, text: &str) {
        self.call("Input.insertText", json!({"text": text})).await;
    }

    /// Exceptions, logged errors and breaches of the content security policy so far.
    pub fn faults(&self) -> Vec<String> {
        let is_fault = |event: &&Value| {
            let details = &event["params"];
            event["method"] == "Runtime.exceptionThrown"
                || details["type"] == "error"
                || details["entry"]["level"] == "error"
        };
        self.events.iter().filter(is_fault).map(Value::to_string).collect()
    }

    /// Every request so far, with its `url` and `headers`.
    pub fn requests(&self) -> Vec<&Value> {
        let sent =
            self.events.iter().filter(|event| event["method"] == "Network.requestWillBeSent");
        let requests = sent.map(|event| &event["params"]["request"]);
        requests.filter(|request| !request["url"].as_str().unwrap().starts_with("data:")).collect()
    }

    async fn call(&mut self, method: &str, parameters: Value) -> Value {
        let mut command = json!({"id": 1, "method": method, "params": parameters});
        if let Some(session) = &self.session {
            command["sessionId"] = session.clone();
        }
        let input = self.process.stdin.as_mut().unwrap();
        input.write_all(format!("{command}\0").as_bytes()).await.expect("chromium is on PATH");
        loop {
            let mut bytes = Vec::new();
            let read = tokio::time::timeout(PATIENCE, self.replies.read_until(0, &mut bytes));
            read.await.unwrap().unwrap();
            assert_eq!(bytes.pop(), Some(0), "chromium ended. Is it on PATH?");
            let mut message: Value = serde_json::from_slice(&bytes).unwrap();
            if message["id"] == 1 {
                assert!(message["error"].is_null(), "{method}: {message}");
                return message["result"].take();
            }
            self.events.push(message);
        }
    }
}
