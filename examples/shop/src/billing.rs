//! Invoices.

pub fn total_cents(line_cents: &[i64], tax_per_mille: i64) -> i64 {
    let net: i64 = line_cents.iter().sum();
    net + (net * tax_per_mille + 500) / 1000
}
