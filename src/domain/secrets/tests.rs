//! Every credential here is put together as the test runs, so that no scanner takes it for real.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::{first, mask, mask_file, mask_random, mask_unchosen, released};

const LETTERS: &str = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
const HEX: &str = "0123456789abcdef";

fn drawn(alphabet: &str, length: usize, seed: u64) -> String {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..length).filter_map(|_| random.choice(alphabet.as_bytes())).map(|c| char::from(*c)).collect()
}

/// `§` marks the secret's place in each line of `places`, and `¶` a line end.
fn assert_found(secret: &str, places: &str) {
    for place in places.lines().map(str::trim) {
        let text = place.replace('§', secret).replace('¶', "\n");
        assert!(first(&text).is_some(), "{text}");
        assert!(!mask(&text).contains(secret), "{text}");
        assert_eq!(mask(&text).lines().count(), text.lines().count());
        assert_eq!(first(&mask(&text)), None, "{text}");
    }
}

/// The release finds these too.
const KNOWN_PLACES: &str = r#"use ghp_§ for CI
    github_pat_§
    key=sk-proj-§.
    eyJ§.eyJ§.§
    postgres://u:§@localhost/db
    Authorization: Bearer §
    "Authorization": "Basic §"
    os.environ["API_KEY"] = "§"
    getenv("API_KEY", "§")
    API_TOKEN = (¶    "§"¶)
    SLACK_TOKEN=§
    - name: DB_PASSWORD¶  value: §
    <password>§</password>
    {"apiKey": "§"}
    const API_KEY: &str = "§";
    export AWS_SECRET_ACCESS_KEY=§
    -----BEGIN RSA PRIVATE KEY-----¶§¶-----END RSA PRIVATE KEY-----
    -----BEGIN PRIVATE KEY-----¶§"#;

#[test]
fn what_the_release_masked_is_masked_in_the_same_way() {
    for secret in [drawn(HEX, 40, 1), drawn(LETTERS, 40, 1)] {
        assert_found(&secret, KNOWN_PLACES);
        for place in KNOWN_PLACES.lines() {
            let text = place.trim().replace('§', &secret).replace('¶', "\n");
            for path in ["a.txt", ".env"] {
                assert_eq!(mask_file(path, &text), released::mask_file(path, &text));
            }
        }
    }
}

#[test]
fn a_password_is_found_in_any_syntax() {
    let places = r#"db.password=§
        smtp_pass: §
        The password for the staging database is §.
        **Password:** `§`
        tool --password §
        mysqldump shop -uroot -p§
        sshpass -p '§' ssh host
        curl -u ann:§ host
        Server=db;Pwd=§;Pooling=true
        ALTER USER a IDENTIFIED WITH plugin BY '§';
        define('DB_PASSWORD', '§');
        source.setPassword("§");
        smtp.login("ann", "§")
        <add key="Password" value="§" />
        <property name="db.password">§</property>
        machine host login ann password §
        db:5432:shop:ann:§
        ann:§@tcp(db)/shop
        PASSWORD: ${PASSWORD:-§}
        pw = process.env.DB_PASSWORD || '§'"#;
    for secret in [drawn(LETTERS, 12, 2), format!("Winter{}!", 2031), format!("walrus{}", 77)] {
        assert_found(&secret, places);
    }
    let words = ["purple", "walrus", "teapot"];
    assert_found(&words.join(" "), "DB_PASSWORD = \"§\"");
    assert_found(&words.concat(), "then set DB_PASSWORD=§ and restart\npassword: §");
    assert_found(&words[0][..2], "redis://:§@cache");
}

#[test]
fn a_token_is_found_by_its_name_or_its_mark() {
    let places = r#"token: §
        secret_key_base: §
        Our API key is §.
        ENV API_KEY §
        {"Authorization": "Token §"}
        https://§@host/r.git
        https://host/?page=2&token=§&x=1
        key = []byte("§")
        <key>API_KEY</key><string>§</string>
        whsec_§
        shpat_§
        hvs.§
        key-§"#;
    assert_found(&drawn(HEX, 32, 3), places);
    assert_found(&drawn("QZ7KX3", 16, 3), "id AKIA§");
}

#[test]
fn nearly_every_long_random_string_is_found_without_a_name() {
    let found = (0..1000).filter(|seed| first(&drawn(LETTERS, 32, *seed)).is_some());
    assert!(found.count() >= 980);
}

#[test]
fn hashes_ids_and_public_keys_are_left_alone() {
    let places = "integrity sha512-§==
        The host's fingerprint is SHA256:§.
        ssh-ed25519 § ann@host
        pk_live_§
        client_id: §
        https://docs.example.com/document/d/§/edit
        -----BEGIN CERTIFICATE-----¶§¶§¶-----END CERTIFICATE-----";
    for place in places.lines() {
        let text = place.replace('§', &drawn(LETTERS, 43, 4)).replace('¶', "\n");
        assert_eq!(first(&text), None, "{text}");
    }
}

#[test]
fn words_about_credentials_are_left_alone() {
    let harmless = r#"fixed the token in 3f2a9c0d5e7b41a68c9d0e1f2a3b4c5d6e7f8091
        The cache key is 9f86d081884c7d659a2feaa0c55ad015.
        see task-0123456789abcdef0123456789 and risk-assessment-for-the-billing-job
        sk-learn-based-anomaly-detector
        https://user:password@example.com and postgres://app:${DB_PASS}@db
        postgres://postgres:postgres@localhost/test
        http://localhost:8080/users/@me
        password = form.passwordField.value
        api_key: os.environ['API_KEY']
        let password = read_password2_from(terminal);
        connect(password=entered, retries=3)
        API_KEY=<your key here>
        GITHUB_TOKEN=ghp_xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx
        The password: must be rotated every ninety days.
        Refresh token: single-use, 30 days.
        Password: PBKDF2-HMAC-SHA256 with many rounds.
        Password: 12-character minimum.
        auth: OAuth2PasswordBearer is the dependency.
        secret: db-credentials-v2
        token: 2031-06-01T00:00:00Z is when it expires.
        "password": "Mot de passe"
        private_key: ~/.ssh/id_ed25519
        docker run -p 5432:5432 postgres:16
        Mail mailto:oncall2031@example.com.
        A key file starts with -----BEGIN PRIVATE KEY----- here.
        AbstractSingletonProxyFactoryBeanV2ToJsonMapper"#;
    for text in harmless.lines() {
        assert_eq!(first(text), None, "{text}");
    }
}

#[test]
fn what_nobody_chose_to_share_loses_more() {
    for value in [drawn(HEX, 24, 5), drawn(LETTERS, 12, 5), drawn("zxqkvbtrw", 16, 5)] {
        let masked = mask_random(&format!("SEED = \"{value}\";"));
        assert!(masked.starts_with("SEED = \"[secret:") && masked.ends_with("]\";"), "{masked}");
    }
    let weak = "password: walrus";
    assert!(first(weak).is_none() && !mask_unchosen(weak).contains("walrus"));
    let plain = "replaceTLSServername(X25519MLKEM, github.com/mholt/acmez/v2, MAX_RETRY_COUNT_2, password: string)";
    assert_eq!(mask_unchosen(plain), plain);
}

#[test]
fn masking_keeps_different_values_different() {
    let address = |password: &str| format!("postgres://u:{password}@db");
    assert_ne!(mask(&address("one")), mask(&address("two")));
    assert_ne!(mask_file(".env", "PORT=1"), mask_file(".env", "PORT=2"));
    assert!(!mask_file("app/.env.local", "DB=walrus").contains("walrus"));
}

/// Bits of what either set of rules looks for, in any order.
fn jumbled_text() -> impl Strategy<Value = String> {
    let bits = "password|API_KEY|api secret key|_TOKEN|SECRET|Bearer |sk-|ghp_|AKIA|eyJ|://|@|:|=|: | = |\"|'|>|<|(|)|, |.|-|/|\\| |\n|é|数|value: |mysql -p|curl -u|login(|:5432| is |-----BEGIN PRIVATE KEY-----|-----END PRIVATE KEY-----|short-lived|A";
    let mut bits: Vec<_> = bits.split('|').map(String::from).collect();
    bits.extend([drawn(LETTERS, 36, 6), drawn(HEX, 12, 6), drawn("QZ7", 16, 6)]);
    prop::collection::vec(prop::sample::select(bits), 0..14).prop_map(|bits| bits.concat())
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 4000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn masking_keeps_the_lines_of_any_text(text in jumbled_text()) {
        prop_assert_eq!(mask_unchosen(&text).matches('\n').count(), text.matches('\n').count());
        prop_assert_eq!(mask(&text) == text, first(&text).is_none());
    }
}

#[test]
fn a_stack_trace_holds_no_secret_but_a_key_beside_it_is_one() {
    let traces = [
        "The crash is in _ZN9pool_task13begin_failureEPKcS1_j+0x72 when the queue is empty.",
        "undefined symbol _ZN4main5BYTES20h0c254b3a0ff92eb8Naa4v0",
        "at __ZNK3WTF9HashTableIjNS_12KeyValuePairIjiEEE6lookupERKj + 52",
        "cannot read /var/folders/Qx/QxiahTTdEPyqR47Uh9LBhk+++TI/T/ccfo2Tje.s",
    ];
    for trace in traces {
        assert_eq!(first(trace), None, "{trace}");
        assert!(first(&format!("{trace} {}", drawn(LETTERS, 40, 1))).is_some(), "{trace}");
    }
}
