//! Name lookups in a static build.

/// A static glibc would load the system's lookup plugins, which belong to another glibc and can
/// crash it. The two that are built in are enough.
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
