//! Settings of SQLite itself, for the whole process.

use std::ffi::c_void;
use std::sync::Once;

use rusqlite::ffi;

/// Stops each connection from setting aside 130 KB at its start. Touching that memory takes a hook longer than it
/// could save, and an idle session has five connections.
pub fn configure() {
    static DONE: Once = Once::new();
    // SAFETY: each option gets the arguments that SQLite documents. If SQLite is in use already, it refuses them.
    DONE.call_once(|| unsafe {
        ffi::sqlite3_config(ffi::SQLITE_CONFIG_MEMSTATUS, 0);
        ffi::sqlite3_config(ffi::SQLITE_CONFIG_LOOKASIDE, 0, 0);
        ffi::sqlite3_config(ffi::SQLITE_CONFIG_PAGECACHE, std::ptr::null_mut::<c_void>(), 0, 0);
    });
}
