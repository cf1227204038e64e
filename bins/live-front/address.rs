//! Finding this machine's address on the local network.

use std::ffi::CStr;
use std::net::Ipv4Addr;

use anyhow::{Context, Result, ensure};

/// Prefixes of interface names, best first: Wi-Fi, then wired. A phone cannot reach a bridge or VPN address.
const INTERFACES: &[&str] = &["wl", "en", "eth"];

pub fn on_local_network() -> Result<Ipv4Addr> {
    choose(interfaces()?).context("found no Wi-Fi or wired network with a private address; name one with --listen")
}

/// Never a public address, which would put the front on the internet.
fn choose(interfaces: Vec<(String, Ipv4Addr)>) -> Option<Ipv4Addr> {
    let ranked = interfaces.into_iter().filter(|(_, address)| address.is_private()).filter_map(|(name, address)| {
        Some((INTERFACES.iter().position(|start| name.starts_with(start))?, name, address))
    });
    ranked.min().map(|(_, _, address)| address)
}

/// The name and IPv4 address of each interface that is running.
fn interfaces() -> Result<Vec<(String, Ipv4Addr)>> {
    let (mut list, mut found) = (std::ptr::null_mut(), Vec::new());
    // SAFETY: the list is read only between `getifaddrs` and `freeifaddrs`, null pointers are
    // skipped, and an address of the family `AF_INET` is a `sockaddr_in`.
    unsafe {
        ensure!(libc::getifaddrs(&mut list) == 0, "cannot list the networks: {}", std::io::Error::last_os_error());
        for entry in std::iter::successors(list.as_ref(), |entry| entry.ifa_next.as_ref()) {
            let is_ipv4 = entry.ifa_addr.as_ref().is_some_and(|address| i32::from(address.sa_family) == libc::AF_INET);
            if is_ipv4 && entry.ifa_flags & libc::IFF_RUNNING as u32 != 0 {
                let address = entry.ifa_addr.cast::<libc::sockaddr_in>().read_unaligned().sin_addr.s_addr;
                found.push((CStr::from_ptr(entry.ifa_name).to_string_lossy().into(), u32::from_be(address).into()));
            }
        }
        libc::freeifaddrs(list);
    }
    Ok(found)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn wifi_is_chosen_over_wires_and_never_a_bridge_or_a_public_address() {
        let among =
            |found: &[(&str, [u8; 4])]| choose(found.iter().map(|&(name, ip)| (name.into(), ip.into())).collect());
        let unfit = [("lo", [127, 0, 0, 1]), ("docker0", [172, 17, 0, 1]), ("eth0", [203, 0, 113, 5])];
        assert_eq!(among(&unfit), None);
        assert_eq!(among(&[("enp3s0", [10, 0, 0, 2]), ("wlan0", [192, 168, 1, 2])]), Some([192, 168, 1, 2].into()));
        assert!(interfaces().unwrap().iter().any(|(_, address)| *address == Ipv4Addr::LOCALHOST));
    }
}
