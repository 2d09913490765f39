//! Whom a TLS connection trusts, how it proves who it is, and why it failed.

use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{Resumption, WebPkiServerVerifier, verify_server_name};
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{
    AlertDescription as Alert, CertificateError as Flaw, ClientConfig, DigitallySignedStruct, Error,
    InconsistentKeys, RootCertStore, SignatureScheme,
};

use crate::protocol::{Cause, chain};

/// The settings for a URL's `ca`, `cert` and `key`. An error goes on from "the URL of the broker".
///
/// It trusts the certificates in `ca`, or with none the system's.
pub(crate) fn config(
    ca: Option<&str>,
    cert: Option<&str>,
    key: Option<&str>,
) -> Result<Arc<ClientConfig>, String> {
    // A provider that the program has already chosen serves here too.
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but needs no CMake to build")]
    let provider = CryptoProvider::get_default()
        .map_or_else(|| Arc::new(rustls::crypto::ring::default_provider()), Arc::clone);
    let identity = match (cert, key) {
        (Some(cert), _) => Some(identity(cert, key.unwrap_or(cert), &provider)?),
        (None, Some(_)) => return Err("has the option `key` and no `cert`; name the certificate too".into()),
        (None, None) => None,
    };
    let given = ca.map(certificates).transpose()?;
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(
        given.clone().unwrap_or_else(|| rustls_native_certs::load_native_certs().certs),
    );
    let usual = WebPkiServerVerifier::builder_with_provider(roots.into(), provider.clone())
        .build()
        .map_err(|_| "needs TLS, and there is no usable certificate to trust; name one with `?ca=FILE`")?;
    let builder = ClientConfig::builder_with_provider(provider)
        .with_safe_default_protocol_versions()
        .map_err(|error| format!("needs TLS, which cannot be set up: {error}"))?
        .dangerous()
        .with_custom_certificate_verifier(Arc::new(Verifier { usual, given: given.unwrap_or_default() }));
    let mut config = match identity {
        Some(identity) => builder.with_client_cert_resolver(Arc::new(SingleCertAndKey::from(identity))),
        None => builder.with_no_client_auth(),
    };
    // Connections are rare, and each is to be checked in full.
    config.resumption = Resumption::disabled();
    Ok(config.into())
}

fn read(path: &str) -> Result<Vec<u8>, String> {
    let bytes =
        std::fs::read(path).map_err(|error| format!("names `{path}`, which cannot be read: {error}"))?;
    Ok(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).to_vec())
}

fn certificates(path: &str) -> Result<Vec<CertificateDer<'static>>, String> {
    let all: Result<Vec<_>, _> = CertificateDer::pem_slice_iter(&read(path)?).collect();
    all.ok().filter(|all| !all.is_empty()).ok_or_else(|| {
        format!("names `{path}`, which holds no certificate in PEM; `openssl x509 -inform der` converts one in DER")
    })
}

fn identity(cert: &str, key: &str, provider: &CryptoProvider) -> Result<CertifiedKey, String> {
    let chain = certificates(cert)?;
    let secret = PrivateKeyDer::from_pem_slice(&read(key)?).map_err(|_| {
        format!(
            "needs a private key in PEM with no passphrase, and `{key}` holds none; name it with `key=FILE`, \
             or take its passphrase off with `openssl pkey`"
        )
    })?;
    let signer = provider.key_provider.load_private_key(secret);
    let signer = signer.map_err(|error| format!("names the key `{key}`, which cannot be used: {error}"))?;
    let identity = CertifiedKey::new(chain, signer);
    // A certificate that cannot be parsed here, as one of version 1, is for the broker to judge.
    match identity.keys_match() {
        Err(Error::InconsistentKeys(InconsistentKeys::KeyMismatch)) => {
            Err(format!("names the key `{key}`, which does not belong to the certificate `{cert}`"))
        }
        _ => Ok(identity),
    }
}

/// The usual checks, except that a server may show the very certificate that `ca` holds.
#[derive(Debug)]
struct Verifier {
    usual: Arc<WebPkiServerVerifier>,
    given: Vec<CertificateDer<'static>>,
}

fn is(flaw: &Flaw, wanted: webpki::Error) -> bool {
    matches!(flaw, Flaw::Other(other) if other.0.downcast_ref() == Some(&wanted))
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        own: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        name: &ServerName<'_>,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        match self.usual.verify_server_cert(own, intermediates, name, ocsp, now) {
            // Its dates are checked before any of these, so they are in order.
            Err(Error::InvalidCertificate(flaw))
                if self.given.contains(own)
                    && (is(&flaw, webpki::Error::CaUsedAsEndEntity)
                        || matches!(flaw, Flaw::UnknownIssuer | Flaw::NotValidForNameContext { .. })) =>
            {
                match verify_server_name(&ParsedCertificate::try_from(own)?, name) {
                    // One that lists no host at all is known by being the one that was given.
                    Err(Error::InvalidCertificate(Flaw::NotValidForNameContext { presented, .. }))
                        if presented.is_empty() => {}
                    outcome => outcome?,
                }
                Ok(ServerCertVerified::assertion())
            }
            outcome => outcome,
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.usual.verify_tls12_signature(message, certificate, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        self.usual.verify_tls13_signature(message, certificate, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.usual.supported_verify_schemes()
    }
}

/// What went wrong and what to do about it, if `cause` comes from TLS.
pub(crate) fn explain(cause: &Cause) -> Option<String> {
    const REISSUE: &str = "issue it again with the host as a `subjectAltName`";
    Some(match chain(cause).find_map(|error| error.downcast_ref::<Error>())? {
        Error::InvalidCertificate(flaw) => match flaw {
            Flaw::UnknownIssuer | Flaw::BadSignature => {
                "its TLS certificate is not signed by a trusted authority; name the authority's certificate, \
                 or the server's own, with `?ca=FILE`"
                    .into()
            }
            _ if is(flaw, webpki::Error::CaUsedAsEndEntity) => {
                "its TLS certificate is self-signed and not trusted; name that very certificate with `?ca=FILE`".into()
            }
            _ if is(flaw, webpki::Error::UnsupportedCertVersion) => {
                format!("its TLS certificate is of X.509 version 1, which lists no host; {REISSUE}")
            }
            Flaw::NotValidForNameContext { presented, .. } if presented.is_empty() => {
                format!("its TLS certificate lists no host; {REISSUE}, or name that very certificate with `?ca=FILE`")
            }
            Flaw::NotValidForNameContext { .. } => format!("its TLS {flaw}; use one of those in the URL, or {REISSUE}"),
            Flaw::ExpiredContext { .. } | Flaw::NotValidYetContext { .. } => {
                format!("its TLS {flaw}; renew it, or correct this machine's clock")
            }
            _ => format!("its TLS certificate cannot be used: {flaw}"),
        },
        Error::AlertReceived(Alert::CertificateRequired) => {
            "it wants a client certificate; name one with `?cert=FILE&key=FILE`".into()
        }
        Error::AlertReceived(
            alert @ (Alert::UnknownCA
            | Alert::BadCertificate
            | Alert::CertificateExpired
            | Alert::CertificateRevoked
            | Alert::CertificateUnknown
            | Alert::UnsupportedCertificate
            | Alert::DecryptError),
        ) => format!("it refused the client certificate ({alert:?}); give `cert` one from an authority that it trusts"),
        Error::AlertReceived(Alert::HandshakeFailure) => {
            "it broke off the TLS handshake; it may want a client certificate, named with `?cert=FILE&key=FILE`, \
             or have no cipher in common with tracegate"
                .into()
        }
        Error::InvalidMessage(_) => {
            "it does not speak TLS on this port; name its port for TLS, or take the `s` off the scheme".into()
        }
        other => format!("TLS failed: {other}"),
    })
}
