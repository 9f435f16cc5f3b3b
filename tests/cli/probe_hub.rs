//! Model downloads, against mock servers on the loopback interface.
//!
//! The served `config.json` has an unsupported model type. The resulting error names the file's
//! path, which shows that the file was found and where.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Arc, Mutex};

use crate::support::Sandbox;

const COMMIT: &str = "0123456789abcdef0123456789abcdef01234567";
const CONFIG: &str = r#"{"model_type": "mock"}"#;
const CONFIG_WAS_READ: &str = r#"model_type is "mock""#;

struct MockServer {
    url: String,
    /// The request line and headers of each request.
    requests: Arc<Mutex<Vec<String>>>,
}

impl MockServer {
    fn start(respond: impl Fn(&str) -> String + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let requests = Arc::<Mutex<Vec<String>>>::default();
        let request_log = requests.clone();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let request = Vec::from_iter(lines.take_while(|line| !line.is_empty())).join("\n");
                let response = respond(&request);
                request_log.lock().unwrap().push(request);
                stream.write_all(response.as_bytes()).unwrap();
            }
        });
        Self { url, requests }
    }

    fn take_requests(&self) -> Vec<String> {
        std::mem::take(&mut self.requests.lock().unwrap())
    }
}

fn format_response(status: u16, headers: &str, body: &str) -> String {
    format!(
        "HTTP/1.1 {status} Mock\r\nConnection: close\r\nX-Repo-Commit: {COMMIT}\r\n{headers}\
         Content-Length: {}\r\n\r\n{body}",
        body.len()
    )
}

/// Like some mirrors, it sends no ETag with GET.
fn serve_config(request: &str) -> String {
    let headers = if request.starts_with("GET") { "" } else { "ETag: \"abc123\"\r\n" };
    format_response(200, headers, CONFIG)
}

/// Runs `probe` with only the given variables and a home in `sandbox`. Returns its error message.
fn probe_model(
    sandbox: &Sandbox,
    hub: &MockServer,
    model: &str,
    variables: &[(&str, &str)],
) -> String {
    sandbox.write("bank.tsv", "river\t0\tbank\n");
    let mut command = sandbox.command(&["probe", "bank.tsv", "--model", model, "-o", "out"]);
    command.env_clear().env("HOME", sandbox.path("home")).env("HF_ENDPOINT", &hub.url);
    let assertion = command.envs(variables.iter().copied()).assert().code(1);
    String::from_utf8_lossy(&assertion.get_output().stderr).into()
}

#[test]
fn downloads_use_the_cache_directory_and_layout_of_huggingface_hub() {
    let hub = MockServer::start(serve_config);
    let variables = [("XDG_CACHE_HOME", "xdg"), ("HF_HOME", "hf"), ("HF_HUB_CACHE", "~/models")];
    let directories =
        ["home/.cache/huggingface/hub", "xdg/huggingface/hub", "hf/hub", "home/models"];
    for (variable_count, directory) in directories.into_iter().enumerate() {
        let sandbox = Sandbox::new();
        let message = probe_model(&sandbox, &hub, "some/model", &variables[..variable_count]);
        assert!(message.contains(CONFIG_WAS_READ), "{message}");
        let read_file = |name| sandbox.read(&format!("{directory}/models--some--model/{name}"));
        assert_eq!(read_file("refs/main"), COMMIT);
        assert_eq!(read_file("blobs/abc123"), CONFIG);
        assert_eq!(read_file(&format!("snapshots/{COMMIT}/config.json")), CONFIG);
    }
}

#[test]
fn a_cached_model_opens_offline_and_when_the_hub_fails() {
    let (sandbox, hub) = (Sandbox::new(), MockServer::start(serve_config));
    let offline = [("HF_HUB_OFFLINE", "1")];
    assert!(probe_model(&sandbox, &hub, "some/model", &offline).contains("not in the cache"));
    assert_eq!(hub.take_requests().len(), 0);

    probe_model(&sandbox, &hub, "some/model", &[]);
    assert_eq!(hub.take_requests().len(), 3);
    assert!(probe_model(&sandbox, &hub, "some/model", &offline).contains(CONFIG_WAS_READ));
    let pinned_model = format!("some/model@{COMMIT}");
    assert!(probe_model(&sandbox, &hub, &pinned_model, &[]).contains(CONFIG_WAS_READ));
    assert_eq!(hub.take_requests().len(), 0);

    let failing_hub = MockServer::start(|_| String::new());
    assert!(probe_model(&sandbox, &failing_hub, "some/model", &[]).contains(CONFIG_WAS_READ));
}

#[test]
fn a_named_revision_is_resolved_to_its_commit() {
    let (sandbox, hub) = (Sandbox::new(), MockServer::start(serve_config));
    probe_model(&sandbox, &hub, "some/model@refs/pr/1", &[("HF_HUB_CACHE", "cache")]);
    let requests = hub.take_requests();
    assert!(requests[0].starts_with("HEAD /some/model/resolve/refs%2Fpr%2F1/config.json "));
    assert!(requests[2].starts_with(&format!("GET /some/model/resolve/{COMMIT}/config.json ")));
    assert_eq!(sandbox.read("cache/models--some--model/refs/refs/pr/1"), COMMIT);

    assert!(probe_model(&sandbox, &hub, "some/model@../..", &[]).contains("NAME@REVISION"));
    assert_eq!(hub.take_requests().len(), 0);
}

#[test]
fn the_token_goes_to_the_hub_and_not_to_a_redirect_target() {
    let storage_server = MockServer::start(|_| format_response(200, "", CONFIG));
    let headers = format!("X-Linked-ETag: \"abc123\"\r\nLocation: {}/blob\r\n", storage_server.url);
    let hub = MockServer::start(move |request| {
        if request.contains(" /renamed ") {
            format_response(302, &headers, "")
        } else {
            format_response(307, "Location: /renamed\r\n", "")
        }
    });
    for (variables, expected_token) in [
        (&[("HF_TOKEN", "from-variable"), ("HF_TOKEN_PATH", "token")][..], Some("from-variable")),
        (&[("HF_HOME", ".")], Some("from-file")),
        (&[("HF_HOME", "."), ("HF_HUB_DISABLE_IMPLICIT_TOKEN", "1")], None),
    ] {
        let sandbox = Sandbox::new();
        sandbox.write("token", "from-file\n");
        let message = probe_model(&sandbox, &hub, "some/model", variables);
        assert!(message.contains(CONFIG_WAS_READ), "{message}");
        let list_tokens =
            |server: &MockServer| {
                Vec::from_iter(server.take_requests().iter().map(|request| {
                    Some(request.split_once("Bearer ")?.1.lines().next()?.to_owned())
                }))
            };
        assert_eq!(list_tokens(&hub), vec![expected_token.map(String::from); 6]);
        assert_eq!(list_tokens(&storage_server), [None]);
    }
}

#[test]
fn a_failed_download_is_reported_and_not_cached() {
    for (response, expected) in [
        (String::new(), "check the network"),
        (serve_config("").replace(CONFIG, "{"), "check the network"),
        (serve_config("").replace("abc123", "../abc123"), "no valid ETag"),
        (serve_config("").replace(COMMIT, ".."), "no valid X-Repo-Commit"),
        (format_response(401, "", ""), "set HF_TOKEN"),
        (format_response(500, "", ""), "HTTP 500"),
    ] {
        let (sandbox, hub) = (Sandbox::new(), MockServer::start(move |_| response.clone()));
        let message = probe_model(&sandbox, &hub, "some/model", &[("HF_HUB_CACHE", "cache")]);
        assert!(message.contains(expected), "{message}");
        for name in ["blobs/abc123", "snapshots"] {
            assert!(!sandbox.path(&format!("cache/models--some--model/{name}")).exists());
        }
    }
}
