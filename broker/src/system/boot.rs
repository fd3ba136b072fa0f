//! The id of this boot, which tells a process or a device number from one of an earlier boot.

use std::io;

#[cfg(target_os = "linux")]
pub fn id() -> io::Result<String> {
    Ok(std::fs::read_to_string("/proc/sys/kernel/random/boot_id")?.trim().to_owned())
}

#[cfg(target_os = "macos")]
pub fn id() -> io::Result<String> {
    let mut text = [0_u8; 64];
    let mut size = text.len();
    #[expect(unsafe_code, reason = "sysctl has no safe form")]
    // SAFETY: the name ends in NUL, `size` is that of the buffer, and no new value is given.
    let status = unsafe {
        let name = c"kern.bootsessionuuid".as_ptr();
        nix::libc::sysctlbyname(name, text.as_mut_ptr().cast(), &mut size, std::ptr::null_mut(), 0)
    };
    nix::errno::Errno::result(status)?;
    let id = std::ffi::CStr::from_bytes_until_nul(&text).map_err(io::Error::other)?;
    Ok(id.to_string_lossy().into_owned())
}
