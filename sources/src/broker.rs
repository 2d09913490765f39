//! A broker's address, checked once and printed without its credentials.

use std::collections::BTreeMap;
use std::{fmt, io};

use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use url::Url;

use crate::Error;
use crate::protocol::{Cause, Protocol, SILENT, chain};

/// A named broker. It prints without its credentials.
#[derive(Clone)]
pub struct Broker {
    name: String,
    pub(crate) url: Url,
    pub(crate) protocol: &'static dyn Protocol,
    /// The URL's options, each of which applies to its scheme.
    options: BTreeMap<String, String>,
    #[cfg(feature = "network")]
    pub(crate) tls: Option<std::sync::Arc<rustls::ClientConfig>>,
}

impl Broker {
    /// The broker at `url`, in which each `${NAME}` stands for that environment variable.
    ///
    /// The schemes are `redis`, `mqtt` and `amqp`, each with an `s` for TLS, and `stdin:`.
    ///
    /// ```
    /// let broker = tracegate_sources::Broker::new("lab", "redis://:secret@lab.example/2")?;
    /// assert_eq!(broker.address(), "redis://lab.example/2");
    /// # Ok::<(), tracegate_sources::Error>(())
    /// ```
    pub fn new(name: &str, url: &str) -> Result<Self, Error> {
        expand(url.trim(), |variable| std::env::var(variable).ok())
            .and_then(|url| Self::parse(name, &url))
            .map_err(|problem| Error::Url { broker: name.to_owned(), problem })
    }

    fn parse(name: &str, text: &str) -> Result<Self, String> {
        const FORM: &str = "write it as `mqtt://user:password@host:port`, with any of `/ ? # @` in the \
                            password percent-encoded, or with `${VARIABLE}` for the password";
        let url = Url::parse(text).map_err(|error| format!("is not valid ({error}); {FORM}"))?;
        let protocol: &dyn Protocol = match url.scheme() {
            #[cfg(feature = "redis")]
            "redis" | "rediss" => &crate::redis::Redis,
            #[cfg(feature = "mqtt")]
            "mqtt" | "mqtts" => &crate::mqtt::Mqtt,
            #[cfg(feature = "amqp")]
            "amqp" | "amqps" => &crate::amqp::Amqp,
            "stdin" => &crate::stdin::Stdin,
            _ => {
                return Err("has a scheme that this build does not have; the schemes are redis://, \
                            rediss://, mqtt://, mqtts://, amqp://, amqps:// and stdin:"
                    .into());
            }
        };
        let mut broker = Self {
            name: name.to_owned(),
            url,
            protocol,
            options: BTreeMap::new(),
            #[cfg(feature = "network")]
            tls: None,
        };
        // An `@` past the host means that part of a password was taken for the address.
        let stray = broker.url[url::Position::BeforePath..].contains(['@', '#']);
        if stray || (!broker.is_stdin() && broker.url.host_str().is_none_or(str::is_empty)) {
            return Err(format!("is not valid; {FORM}"));
        }
        broker.check_parts()?;
        broker.options = broker.read_options()?;
        #[cfg(feature = "network")]
        if broker.is_secure() {
            broker.tls =
                Some(crate::tls::config(broker.option("ca"), broker.option("cert"), broker.option("key"))?);
        }
        Ok(broker)
    }

    /// The scheme, less the `s` for TLS.
    fn family(&self) -> &str {
        let scheme = self.url.scheme();
        &scheme[..scheme.len() - usize::from(self.is_secure())]
    }

    /// Refuses the parts of a URL for which its protocol has no use.
    fn check_parts(&self) -> Result<(), &'static str> {
        let path = self.url.path().trim_matches('/');
        Err(match self.family() {
            "stdin" if !self.url[url::Position::BeforeUsername..].trim_matches(['/', '-']).is_empty() => {
                "has something after `stdin:`, which takes nothing; pipe the messages in"
            }
            "mqtt" if !path.is_empty() => "has a path, which MQTT does not use; give topics to the entities",
            "mqtt" if self.url.username().is_empty() && self.url.password().is_some() => {
                "has a password and no user name, which MQTT does not allow; write `user:password@host`"
            }
            "redis" if !path.bytes().all(|byte| byte.is_ascii_digit()) => {
                "has a path that is not a database's number; give topics to the entities"
            }
            _ => return Ok(()),
        })
    }

    fn read_options(&self) -> Result<BTreeMap<String, String>, String> {
        let mut options = BTreeMap::new();
        for (option, value) in self.url.query_pairs().into_owned() {
            let problem = match (&*option, self.family()) {
                _ if options.contains_key(&option) => " twice; keep one",
                ("ca" | "cert" | "key", _) if !self.is_secure() => {
                    ", which needs TLS; add an `s` to the scheme, as in `mqtts://`"
                }
                ("qos", "mqtt") if !matches!(&*value, "0" | "1") => ", which must be 0 or 1",
                ("exchange", "amqp") if !(1..=255).contains(&value.len()) => {
                    ", which must be a name of 1 to 255 bytes"
                }
                ("ca" | "cert" | "key", _) | ("qos", "mqtt") | ("exchange", "amqp") => {
                    options.insert(option, value);
                    continue;
                }
                _ => {
                    "; the options are `ca`, `cert` and `key` with TLS, `qos` with MQTT and `exchange` with AMQP"
                }
            };
            return Err(format!("has the option `{option}`{problem}"));
        }
        Ok(options)
    }

    pub(crate) fn option(&self, name: &str) -> Option<&str> {
        self.options.get(name).map(String::as_str)
    }

    /// Its host's name or address, without the brackets that a URL puts around IPv6.
    pub(crate) fn host(&self) -> &str {
        self.url.host_str().unwrap_or_default().trim_matches(['[', ']'])
    }

    /// What it has between the segments of a topic that a spec writes with dots.
    pub fn separator(&self) -> char {
        self.protocol.separator()
    }

    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Its URL without credentials or options.
    pub fn address(&self) -> String {
        let slashes = if self.is_stdin() { "" } else { "//" };
        let place = &self.url[url::Position::BeforeHost..url::Position::AfterPath];
        format!("{}:{slashes}{place}", self.url.scheme())
    }

    /// Whether it is standard input, which needs no topics and cannot be published to.
    pub fn is_stdin(&self) -> bool {
        self.url.scheme() == "stdin"
    }

    pub(crate) fn is_secure(&self) -> bool {
        matches!(self.url.scheme(), "rediss" | "mqtts" | "amqps")
    }

    pub(crate) fn password(&self) -> String {
        decoded(self.url.password().unwrap_or_default())
    }

    /// `cause` as text. Some servers quote a command that they refuse, password and all.
    pub(crate) fn describe(&self, cause: &Cause) -> String {
        let (text, password) = (tls_failure(cause).unwrap_or_else(|| cause.to_string()), self.password());
        if password.is_empty() { text } else { text.replace(&format!("'{password}'"), "'…'") }
    }

    /// The error for a first connection that failed.
    pub(crate) fn unusable(&self, cause: &Cause) -> Error {
        use io::ErrorKind::{BrokenPipe, ConnectionAborted, ConnectionReset, InvalidData, UnexpectedEof};
        let (broker, text) = (self.to_string(), self.describe(cause));
        if tls_failure(cause).is_some() {
            return Error::Tls { broker, cause: text };
        }
        let is_abrupt = chain(cause).filter_map(|error| error.downcast_ref::<io::Error>()).any(|error| {
            matches!(
                error.kind(),
                BrokenPipe | ConnectionAborted | ConnectionReset | InvalidData | UnexpectedEof
            )
        });
        let family = self.family();
        let hint = match self.is_secure() {
            false if is_abrupt => format!(" (if this port is for TLS, write `{family}s://`)"),
            // A server that hangs up on a client's certificate may not get to say why.
            true if is_abrupt => {
                let cause = self.option("cert").map_or("wants a", |_| "refused the");
                format!(
                    " (perhaps it {cause} client certificate; if this port is not for TLS, write `{family}://`)"
                )
            }
            true if text == SILENT => format!(" (if this port is not for TLS, write `{family}://`)"),
            _ => String::new(),
        };
        Error::Connect { broker, cause: text + &hint }
    }
}

impl fmt::Display for Broker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "broker `{}` ({})", self.name, self.address())
    }
}

impl fmt::Debug for Broker {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// What went wrong and what to do about it, if `cause` comes from TLS.
fn tls_failure(cause: &Cause) -> Option<String> {
    cfg_select! {
        feature = "network" => crate::tls::explain(cause),
        _ => {
            let _ = cause;
            None
        }
    }
}

pub(crate) fn decoded(part: &str) -> String {
    percent_decode_str(part).decode_utf8_lossy().into_owned()
}

/// Replaces each `${NAME}`. A value among the credentials is taken literally, whatever it holds.
fn expand(template: &str, lookup: impl Fn(&str) -> Option<String>) -> Result<String, String> {
    let (mut url, mut rest) = (String::new(), template);
    while let Some((before, after)) = rest.split_once("${") {
        let (name, after) = after.split_once('}').ok_or("has a `${` with no `}`")?;
        let value =
            lookup(name).ok_or_else(|| format!("needs the environment variable {name}, which is not set"))?;
        url.push_str(before);
        if url.contains("://") && after.contains('@') {
            url.extend(utf8_percent_encode(&value, NON_ALPHANUMERIC));
        } else {
            url.push_str(&value);
        }
        rest = after;
    }
    Ok(url + rest)
}

#[cfg(all(test, feature = "mqtt"))]
mod tests {
    use super::*;

    #[test]
    fn a_password_from_the_environment_may_hold_anything() {
        let lookup = |name: &str| Some(if name == "HOST" { "lab:1884" } else { "p@s/s#%41" }.to_owned());
        let broker = Broker::parse("lab", &expand("mqtt://me:${PASS}@${HOST}", lookup).unwrap()).unwrap();
        assert_eq!(broker.password(), "p@s/s#%41");
        assert_eq!(format!("{broker:?}"), "broker `lab` (mqtt://lab:1884)");
    }

    #[test]
    fn a_bad_url_is_explained_without_its_password() {
        for (url, hint) in [
            ("mqtt://me:12/secret@lab", "percent-encoded"),
            ("mqtt://me:12#secret@lab", "percent-encoded"),
            ("mqtt://me:secret/1@lab", "percent-encoded"),
            ("mqtt:lab", "host:port"),
            ("kafka://me:secret@lab", "the schemes are"),
            ("mqtt://lab?password=secret", "`password`"),
            ("mqtts://me:secret@lab?ca=/no/such.pem", "/no/such.pem"),
            ("mqtts://lab?ca=Cargo.toml", "no certificate in PEM"),
            ("mqtts://lab?key=Cargo.toml", "`key` and no `cert`"),
            ("mqtt://lab?ca=Cargo.toml", "needs TLS"),
            ("mqtt://lab?qos=2", "0 or 1"),
            ("mqtt://lab?qos=1&qos=0", "twice"),
            ("mqtt://lab?exchange=x", "`exchange` with AMQP"),
            ("mqtt://lab/robots", "has a path"),
            ("mqtt://:secret@lab", "no user name"),
            ("stdin:log.jsonl", "takes nothing"),
            ("mqtt://me:secret@${TRACEGATE_UNSET}", "TRACEGATE_UNSET"),
        ] {
            let message = Broker::new("lab", url).unwrap_err().to_string();
            assert!(message.contains(hint) && !message.contains("secret"), "{url}: {message}");
        }
    }
}
