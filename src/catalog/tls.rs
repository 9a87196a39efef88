//! TLS with the certificates that PostgreSQL's manual has people make, which the web's rules refuse:
//! one that is its own authority, and one that has its name only as the subject.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{CryptoProvider, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{
    CertificateError, ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme,
};
use x509_cert::Certificate;
use x509_cert::der::Decode;
use x509_cert::der::oid::db::rfc4519::COMMON_NAME;
use x509_cert::ext::pkix::SubjectAltName;

use super::address::{Security, Tls};
use super::user_files::tls_file;
use crate::domain::error::{Error, ErrorKind, Result};

type Verdict<T> = std::result::Result<T, rustls::Error>;

#[derive(Debug)]
struct Verifier {
    security: Security,
    /// From the user's file.
    authorities: Vec<CertificateDer<'static>>,
    /// Whether the system's authorities count too.
    trusts_system: bool,
    provider: Arc<CryptoProvider>,
}

impl Tls {
    #[allow(deprecated, reason = "ring builds with a C compiler alone")]
    pub(super) fn config(&self, security: Security) -> Result<ClientConfig> {
        let failed =
            |cause: rustls::Error| Error::new(ErrorKind::Io, format!("cannot set TLS up: {cause}"));
        let or_usual = |named: &Option<PathBuf>, usual| named.clone().or_else(|| tls_file(usual));
        let provider = Arc::new(rustls::crypto::ring::default_provider());
        let authorities = or_usual(&self.authorities, "root.crt");
        let verifier = Verifier {
            security,
            authorities: authorities
                .map_or(Ok(Vec::new()), |it| certificates(&it, "sslrootcert"))?,
            trusts_system: self.authorities.is_none(),
            provider: provider.clone(),
        };
        let builder = ClientConfig::builder_with_provider(provider.clone());
        let builder = builder.with_safe_default_protocol_versions().map_err(failed)?;
        let builder = builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier));
        let mut config = match or_usual(&self.certificate, "postgresql.crt") {
            None => builder.with_no_client_auth(),
            Some(file) => {
                let chain = certificates(&file, "sslcert")?;
                let key = private_key(&or_usual(&self.key, "postgresql.key").unwrap_or(file))?;
                let key = provider.key_provider.load_private_key(key).map_err(failed)?;
                // The usual constructor parses the certificate, and refuses one of version 1.
                let identity = SingleCertAndKey::from(CertifiedKey::new(chain, key));
                builder.with_client_cert_resolver(Arc::new(identity))
            }
        };
        // A server wants this before it takes `sslnegotiation=direct`.
        config.alpn_protocols = vec![b"postgresql".to_vec()];
        Ok(config)
    }
}

fn certificates(file: &Path, setting: &str) -> Result<Vec<CertificateDer<'static>>> {
    let read = CertificateDer::pem_file_iter(file).and_then(Iterator::collect::<Result<Vec<_>, _>>);
    let why = match read {
        Ok(found) if !found.is_empty() => return Ok(found),
        Ok(_) => "it holds no certificate".to_owned(),
        Err(cause) => cause.to_string(),
    };
    Err(Error::invalid(format!("cannot read {}: {why}", file.display()))
        .with_hint(format!("give {setting} a file of certificates in PEM")))
}

fn private_key(file: &Path) -> Result<PrivateKeyDer<'static>> {
    PrivateKeyDer::from_pem_file(file).map_err(|cause| {
        Error::invalid(format!("cannot read a private key in {}: {cause}", file.display()))
            .with_hint("give sslkey a key in PEM that has no passphrase")
    })
}

impl Verifier {
    fn check_by_file(
        &self,
        own: &CertificateDer,
        intermediates: &[CertificateDer],
        name: &ServerName,
        now: UnixTime,
    ) -> Verdict<()> {
        let parsed = ParsedCertificate::try_from(own)?;
        let fields = Certificate::from_der(own).map_err(|_| CertificateError::BadEncoding)?;
        let fields = fields.tbs_certificate;
        if self.authorities.contains(own) {
            let [from, until] = [fields.validity.not_before, fields.validity.not_after]
                .map(|time| time.to_unix_duration().as_secs());
            if !(from..=until).contains(&now.as_secs()) {
                return Err(CertificateError::Expired.into());
            }
        } else {
            let mut roots = RootCertStore::empty();
            roots.add_parsable_certificates(self.authorities.iter().cloned());
            let algorithms = self.provider.signature_verification_algorithms.all;
            verify_server_cert_signed_by_trust_anchor(
                &parsed,
                &roots,
                intermediates,
                now,
                algorithms,
            )?;
        }
        let is_subject = matches!(fields.get::<SubjectAltName>(), Ok(None))
            && fields.subject.0.iter().flat_map(|part| part.0.iter()).any(|it| {
                it.oid == COMMON_NAME
                    && it.value.value().eq_ignore_ascii_case(name.to_str().as_bytes())
            });
        if self.security == Security::Authority || is_subject {
            return Ok(());
        }
        verify_server_name(&parsed, name)
    }
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        own: &CertificateDer,
        intermediates: &[CertificateDer],
        name: &ServerName,
        ocsp: &[u8],
        now: UnixTime,
    ) -> Verdict<ServerCertVerified> {
        // A connection without TLS would have done, so there is nothing to prove.
        if self.security == Security::IfDemanded {
            return Ok(ServerCertVerified::assertion());
        }
        let by_system = || {
            let system = rustls_platform_verifier::Verifier::new(self.provider.clone())?;
            system.verify_server_cert(own, intermediates, name, ocsp, now)
        };
        if self.authorities.is_empty() {
            return by_system();
        }
        match self.check_by_file(own, intermediates, name, now) {
            Ok(()) => Ok(ServerCertVerified::assertion()),
            Err(refusal) if self.trusts_system => by_system().map_err(|_| refusal),
            Err(refusal) => Err(refusal),
        }
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        own: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Verdict<HandshakeSignatureValid> {
        verify_tls12_signature(
            message,
            own,
            signed,
            &self.provider.signature_verification_algorithms,
        )
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        own: &CertificateDer,
        signed: &DigitallySignedStruct,
    ) -> Verdict<HandshakeSignatureValid> {
        verify_tls13_signature(
            message,
            own,
            signed,
            &self.provider.signature_verification_algorithms,
        )
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.provider.signature_verification_algorithms.supported_schemes()
    }
}
