//! A broker's address, checked once and printed without its credentials.

use std::fmt;

use percent_encoding::{NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use url::Url;

use crate::Error;
use crate::protocol::{Cause, Protocol};

/// A named broker. It prints without its credentials.
#[derive(Clone)]
pub struct Broker {
    name: String,
    pub(crate) url: Url,
    pub(crate) protocol: &'static dyn Protocol,
    /// The certificates to trust, as PEM, in place of the system's.
    pub(crate) authority: Option<Vec<u8>>,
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
        let mut broker = Self { name: name.to_owned(), url, protocol, authority: None };
        // An `@` past the host means that part of a password was taken for the address.
        let stray = broker.url[url::Position::BeforePath..].contains(['@', '#']);
        if stray || (!broker.is_stdin() && broker.url.host_str().is_none_or(str::is_empty)) {
            return Err(format!("is not valid; {FORM}"));
        }
        for (option, value) in broker.url.query_pairs() {
            match &*option {
                "ca" if broker.is_secure() => {
                    let pem = std::fs::read(&*value)
                        .map_err(|error| format!("names `{value}`, which cannot be read: {error}"))?;
                    broker.authority = Some(pem);
                }
                "exchange" if broker.url.scheme().starts_with("amqp") => {}
                _ => {
                    return Err(format!(
                        "has the option `{option}`; the options are `ca` with TLS and `exchange` with AMQP"
                    ));
                }
            }
        }
        if broker.is_secure() {
            // This fails only if the program has already chosen a provider, which then serves.
            #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but needs no CMake to build")]
            let _ = rustls::crypto::ring::default_provider().install_default();
        }
        Ok(broker)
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
    pub(crate) fn is_stdin(&self) -> bool {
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
        let (text, password) = (cause.to_string(), self.password());
        if password.is_empty() { text } else { text.replace(&format!("'{password}'"), "'…'") }
    }

    pub(crate) fn unusable(&self, cause: String) -> Error {
        Error::Connect { broker: self.to_string(), cause }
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
            ("mqtt://me:secret@${TRACEGATE_UNSET}", "TRACEGATE_UNSET"),
        ] {
            let message = Broker::new("lab", url).unwrap_err().to_string();
            assert!(message.contains(hint) && !message.contains("secret"), "{url}: {message}");
        }
    }
}
