//! The library's errors name the command line's flags. On the page, those are the fields of a form.

use engmem::Error;

const FIELDS: [(&str, &str); 9] = [
    ("`engmem edit --valid-from`", "“Holds from”"),
    ("--valid-from", "“Holds from”"),
    ("--valid-until", "“Holds until”"),
    ("add --force", "tick “Even if it has neither 3 uses nor 60 days”"),
    (", or expand the rule with --replace", ", or reword the rule"),
    ("with --section", "as the “Section”"),
    ("use --private", "tick “Private”"),
    ("as_of: ", "As of: "),
    ("known_at: ", "As known on: "),
];

pub fn for_the_page(error: Error) -> Error {
    let reworded = |text: &str| {
        FIELDS.iter().fold(text.to_owned(), |text, (flag, field)| text.replace(flag, field))
    };
    let new = Error::new(error.kind(), reworded(&error.to_string()));
    error.hint().into_iter().fold(new, |new, hint| new.with_hint(reworded(hint)))
}
