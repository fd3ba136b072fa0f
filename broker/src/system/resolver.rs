//! Name lookups in a static build.

/// Limits host lookups to the two methods that are built into glibc, `files` and `dns`. A static
/// glibc would otherwise load the system's plugins, which belong to another glibc and can crash it.
pub fn use_builtin_lookups() {
    #[cfg(all(target_env = "gnu", target_feature = "crt-static"))]
    #[expect(unsafe_code, reason = "glibc has no other way to say this")]
    {
        use std::ffi::{c_char, c_int};
        unsafe extern "C" {
            fn __nss_configure_lookup(database: *const c_char, services: *const c_char) -> c_int;
        }
        // SAFETY: both strings end in NUL and live for ever, and no lookup is under way yet.
        unsafe { __nss_configure_lookup(c"hosts".as_ptr(), c"files dns".as_ptr()) };
    }
}
