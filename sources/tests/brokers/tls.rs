//! Certificates, and what is said when they do not fit.

use tracegate_sources::{Broker, Publisher};

use crate::private::Private;
use crate::{heard, listen, publish, refusal};

#[track_caller]
fn assert_refused(url: &str, words: &str) {
    let publishing = Publisher::connect(&Broker::new("lab", url).unwrap()).err().expect("a refusal");
    for message in [refusal(url, "lab.gate"), publishing.to_string()] {
        assert!(message.contains(words), "wanted {words:?}: {message}");
    }
}

pub(crate) fn names_what_is_wrong(broker: &Private) {
    let ([plain, tls, ..], url) = (broker.ports, broker.tls_url());
    assert_refused(&url.replace("ca.pem", "own.pem"), "not signed by a trusted authority");
    assert_refused(&url.replace("127.0.0.1", "localhost"), "not valid for name \"localhost\"");
    assert_refused(&url.replace(&format!(":{tls}"), &format!(":{plain}")), "for TLS");
    assert_refused(&broker.url_with("", tls), "if this port is for TLS");

    let mismatch = format!("{url}&cert={}&key={}", broker.file("client.pem"), broker.file("own.key"));
    assert!(Broker::new("lab", &mismatch).unwrap_err().to_string().contains("does not belong"));
}

pub(crate) fn takes_a_self_signed_certificate_and_shows_its_own_over_ipv6(broker: &Private) {
    let url = |ca: &str, client: &str| {
        let address = broker.url_with("s", broker.ports[1]).replace("127.0.0.1", "[::1]");
        format!("{address}?ca={}.pem&cert={1}.pem&key={1}.key", broker.file(ca), broker.file(client))
    };
    let right = url("own", "client");
    let mut listener = listen(&right, &["lab.gate"]).unwrap();
    publish(&right, &[("lab.gate", "1")]);
    assert_eq!(heard(&mut listener, None), ["lab.gate 1"]);

    assert_refused(&url("ca", "client"), "self-signed");
    assert_refused(&right.replace("[::1]", "127.0.0.1"), "not valid for name \"127.0.0.1\"");
    assert_refused(right.split_once('&').unwrap().0, "wants a client certificate");
    assert_refused(&url("own", "own"), "refused the client certificate");
}
