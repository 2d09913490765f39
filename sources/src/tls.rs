//! Whom a TLS connection trusts.

use std::sync::Arc;

use rustls::crypto::CryptoProvider;
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, RootCertStore};

use crate::Broker;
use crate::protocol::Cause;

/// Trusts the broker's own authority if it has one, and otherwise the system's.
pub(crate) fn config(broker: &Broker) -> Result<Arc<ClientConfig>, Cause> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(match &broker.authority {
        Some(pem) => CertificateDer::pem_slice_iter(pem).collect::<Result<_, _>>()?,
        None => rustls_native_certs::load_native_certs().certs,
    });
    let provider = CryptoProvider::get_default().ok_or("there is no TLS provider")?;
    let builder =
        ClientConfig::builder_with_provider(provider.clone()).with_safe_default_protocol_versions()?;
    Ok(builder.with_root_certificates(roots).with_no_client_auth().into())
}
