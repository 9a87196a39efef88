//! Where a repository is hosted, and links to its code there.

use std::fmt;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

use super::id::is_lower_hex;

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'/').remove(b'.').remove(b'-').remove(b'_');

/// A host and a path, as in `github.com/acme/shop`. It has no login, since CI puts tokens there.
#[derive(Clone, Debug, PartialEq)]
pub struct Remote(String);

/// Whether it can be a repository's name in the catalog, which a terminal and a link may both show.
pub fn is_plain_name(name: &str) -> bool {
    (1..=200).contains(&name.len())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "._~:/-".contains(c))
}

impl Remote {
    /// From any of git's forms of address. None for a folder on this machine.
    pub fn of(url: &str) -> Option<Self> {
        let (scheme, rest) = url.split_once("://").unwrap_or(("", url));
        let rest = rest.rsplit('@').next()?;
        let (host, path) = rest.split_once(if scheme.is_empty() { ':' } else { '/' })?;
        // The port for SSH is not the web site's.
        let host = if scheme.starts_with("http") { host } else { host.split(':').next()? };
        let path = path.trim_matches('/');
        let path = path.strip_suffix(".git").unwrap_or(path);
        Self::parse(&format!("{}/{path}", host.to_lowercase())).filter(|_| host.len() > 1)
    }

    /// From the form in which it is shown.
    pub fn parse(name: &str) -> Option<Self> {
        let is_whole =
            name.contains('/') && name.split('/').all(|it| !matches!(it, "" | "." | ".."));
        (is_whole && is_plain_name(name)).then(|| Self(name.to_owned()))
    }

    /// Whether `name` is all of it, or what follows one of its slashes.
    pub fn ends_with(&self, name: &str) -> bool {
        format!("/{self}").to_lowercase().ends_with(&format!("/{}", name.to_lowercase()))
    }

    /// None if the host's software cannot be told from its name.
    pub fn link(&self, commit: &str, path: &str, lines: Option<(u32, u32)>) -> Option<String> {
        let host = self.0.split('/').next()?;
        let is = |software: &str| host.split('.').any(|label| label == software);
        let (view, [from, to]) = match () {
            () if is("github") => ("blob", ["L", "-L"]),
            () if is("gitlab") => ("-/blob", ["L", "-"]),
            () if host == "bitbucket.org" => ("src", ["lines-", ":"]),
            () if is("codeberg") || is("gitea") || is("forgejo") => ("src/commit", ["L", "-L"]),
            () => return None,
        };
        let fragment = match lines {
            Some((first, last)) if first < last => format!("#{from}{first}{to}{last}"),
            Some((first, _)) => format!("#{from}{first}"),
            None => String::new(),
        };
        let is_inside = is_lower_hex(commit) && path.split('/').all(|part| part != "..");
        let path = utf8_percent_encode(path, ESCAPED);
        is_inside.then(|| format!("https://{self}/{view}/{commit}/{path}{fragment}"))
    }
}

impl fmt::Display for Remote {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_of_address_gives_one_name_without_its_login() {
        for url in [
            "git@GitHub.com:acme/shop.git",
            "ssh://git@github.com:2222/acme/shop",
            "https://ci:t0k/en@github.com/acme/shop.git/",
        ] {
            assert_eq!(Remote::of(url).unwrap().to_string(), "github.com/acme/shop", "{url}");
        }
        for url in ["/srv/shop.git", "../shop", "file:///srv/shop", "C:/shop", "https://a.b/c d"] {
            assert_eq!(Remote::of(url), None, "{url}");
        }
    }

    #[test]
    fn a_link_is_in_the_form_of_its_host_and_stays_in_the_repository() {
        let link = |name, path| Remote::parse(name)?.link("ab12", path, Some((3, 5)));
        let on_gitlab = "https://gitlab.acme.com/a/b/-/blob/ab12/x%20%23.rs#L3-5";
        assert_eq!(link("gitlab.acme.com/a/b", "x #.rs").unwrap(), on_gitlab);
        assert_eq!(link("git.acme.com/a/b", "x.rs"), None);
        assert_eq!(link("github.com/a/b", "../../../../c"), None);
    }
}
