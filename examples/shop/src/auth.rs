//! Access tokens for the payment provider.

use std::time::{Duration, SystemTime};

const REFRESH_MARGIN: Duration = Duration::from_secs(300);

pub fn needs_refresh(expires_at: SystemTime) -> bool {
    SystemTime::now() + REFRESH_MARGIN > expires_at
}
