//! Posts JSON, and tells what is worth another try from what is not.

use std::sync::Arc;
use std::time::Duration;

use serde_json::Value;
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Timeout};

use crate::Trouble;

const TRIES: u32 = 4;
const FIRST_WAIT: Duration = Duration::from_millis(500);
/// A service that asks for more is down, as far as one run goes.
const LONGEST_WAIT: Duration = Duration::from_secs(60);
const PERMANENT_LIMITS: [&str; 4] =
    ["insufficient_quota", "enforced_spend_limit_reached", "contract_spend_limit_reached", "billing_error"];
/// Anthropic gives an empty account the status and the type of a malformed request, so only its words tell.
const EMPTY_ACCOUNT: [&str; 2] = ["credit balance", "usage limit"];

pub struct Request {
    pub url: String,
    pub headers: Vec<(&'static str, String)>,
    pub body: Value,
}

pub fn post(request: &Request, key: Option<&str>, timeout: Duration) -> Result<Value, Trouble> {
    let agent = agent(&request.url, timeout);
    let mut tries = 0;
    loop {
        tries += 1;
        let (outcome, asked_wait) = post_once(&agent, request, key);
        let backoff = FIRST_WAIT.mul_f64(f64::from(1 << (tries - 1)) * (1.0 + fastrand::f64() / 4.0));
        match (outcome, asked_wait.max(backoff)) {
            (Err(Trouble::Outage(_)), wait) if tries < TRIES && wait <= LONGEST_WAIT => std::thread::sleep(wait),
            (outcome, _) => return outcome,
        }
    }
}

fn agent(url: &str, timeout: Duration) -> Agent {
    #[allow(deprecated, reason = "the other provider needs a C++ toolchain and minutes to build")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let tls = TlsConfig::builder().root_certs(RootCerts::PlatformVerifier).unversioned_rustls_crypto_provider(provider);
    // A redirect would take the key along, and a proxy could read one that travels with no TLS.
    let config = Agent::config_builder().max_redirects(0).http_status_as_error(false).tls_config(tls.build());
    let config = if url.starts_with("https:") { config } else { config.proxy(None) };
    config.timeout_global(Some(timeout)).timeout_connect(Some(Duration::from_secs(20))).build().into()
}

/// Also returns how long to wait before another try.
fn post_once(
    agent: &Agent,
    Request { url, headers, body }: &Request,
    key: Option<&str>,
) -> (Result<Value, Trouble>, Duration) {
    let builder = headers.iter().fold(agent.post(url), |builder, (name, value)| builder.header(*name, value));
    let sent = builder.content_type("application/json").send(body.to_string());
    let (text, response) = match sent.and_then(|mut response| Ok((response.body_mut().read_to_string()?, response))) {
        Ok(received) => received,
        Err(error @ (ureq::Error::BadUri(_) | ureq::Error::Http(_))) => {
            return (Err(Trouble::Denied(format!("no request can be made to {url}: {error}"))), Duration::ZERO);
        }
        Err(error) => {
            let problem = format!("no answer from {url}: {error}");
            return match error {
                ureq::Error::Timeout(Timeout::Resolve | Timeout::Connect) => {
                    (Err(Trouble::Outage(problem)), Duration::MAX)
                }
                ureq::Error::Timeout(_) => (Err(Trouble::TimedOut(problem)), Duration::MAX),
                _ => (Err(Trouble::Outage(problem)), Duration::ZERO),
            };
        }
    };
    // Services quote a key that they refuse. In an answer, a short one is a local server's stand-in, and a plain word.
    let shortest = if response.status().is_success() { 20 } else { 8 };
    let text = key.filter(|key| key.len() >= shortest).map_or(text.clone(), |key| text.replace(key, "[key]"));
    let (status, parsed) = (response.status().as_u16(), serde_json::from_str::<Value>(&text));
    let error = parsed.as_ref().ok().and_then(|reply| reply["error"]["message"].as_str().or(reply["error"].as_str()));
    let problem = format!("{url} answered {status}: {}", error.unwrap_or(&text).chars().take(200).collect::<String>());
    let header = |name: &str| response.headers().get(name).and_then(|value| value.to_str().ok()).map(str::trim);
    let should_retry = header("x-should-retry").and_then(|value| value.parse::<bool>().ok());
    let outcome = match status {
        200..=299 => {
            parsed.map_err(|error| Trouble::Unusable(format!("the reply is unreadable: it is not JSON ({error})")))
        }
        400.. if PERMANENT_LIMITS.iter().any(|code| text.contains(code)) => Err(Trouble::Denied(problem)),
        400 if EMPTY_ACCOUNT.iter().any(|words| problem.contains(words)) => Err(Trouble::Denied(problem)),
        400.. if should_retry == Some(true) => Err(Trouble::Outage(problem)),
        408 | 429 | 500.. if should_retry == Some(false) => Err(Trouble::Denied(problem)),
        408 | 429 | 500.. => Err(Trouble::Outage(problem)),
        300..=399 => Err(Trouble::Denied(format!("{url} answered {status}, and a redirect is not followed"))),
        401..=405 => Err(Trouble::Denied(problem)),
        _ => Err(Trouble::Unusable(problem)),
    };
    let seconds = header("retry-after").and_then(|value| value.parse().ok());
    (outcome, seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok()).unwrap_or_default())
}
