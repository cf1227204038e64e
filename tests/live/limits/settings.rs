//! Settings, names and lists of models.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::TcpListener;

use super::*;

#[test]
fn an_endless_settings_file_is_refused() {
    for name in ["agents.json", "config.json"] {
        let world = World::new();
        world.live(&["ls"]);
        std::os::unix::fs::symlink("/dev/zero", world.live_home.join(name)).unwrap();
        capped(&world, "live -- true").refused(&format!("{name} is larger than 1 MiB"));
    }
}

#[test]
fn overlong_names_and_times_are_refused() {
    let mut world = World::new();
    stand_in(&mut world, "goose", "");
    let (scene, name) = (world.scene("limits"), |bytes| "x".repeat(bytes));
    let refused = |args: String, cause| capped(&world, &format!("live {args}")).refused(cause);
    refused(format!("model {} {}", scene.id, name(201)), "is not a model name");
    refused(format!("effort {} {}", scene.id, name(201)), "is not an effort");
    refused(format!("--headless --account {} goose", name(65)), "use up to 64 letters");
    refused(format!("share {} --name {}", scene.id, name(65)), "1 to 64 visible characters");
    refused(format!("share {} --expires 3700d", scene.id), "ten years");
    capped(&world, &format!("live share {} --name {} --expires 3650d", scene.id, name(64))).ok();
}

#[test]
fn an_endless_list_of_models_is_cut_off() {
    let (world, server) = (World::new(), TcpListener::bind("127.0.0.1:0").unwrap());
    let endpoint = json!({"name": "endless", "url": format!("http://{}", server.local_addr().unwrap())});
    world.live(&["ls"]);
    world.write(world.live_home.join("config.json"), json!({"endpoints": [endpoint]}).to_string());
    std::thread::spawn(move || -> io::Result<u64> {
        let mut client = server.accept()?.0;
        BufReader::new(&client).lines().map_while(Result::ok).find(String::is_empty);
        client.write_all(b"HTTP/1.0 200 OK\r\n\r\n")?;
        io::copy(&mut io::repeat(b' ').take(1 << 30), &mut client)
    });
    let listed = capped(&world, "live models --endpoints");
    assert!(
        listed.stderr.contains("cannot list the models of endless") && listed.stderr.contains("limit"),
        "{listed:?}"
    );
}

#[test]
fn with_too_many_priorities_gemini_keeps_its_own_prompts() {
    let mut world = World::new();
    stand_in(&mut world, "gemini", "echo 0.72.0");
    let rule = |priority| format!("[[rule]]\ntoolName = 'x'\ndecision = 'deny'\npriority = {priority}\n");
    world.write(world.home.join(".gemini/policies/many.toml"), String::from_iter((0..991).map(rule)));
    let run = capped(&world, "live gemini");
    assert!(run.stderr.contains("own prompts") && run.stderr.contains("over 990 priorities"), "{run:?}");
}

#[test]
fn an_agents_endless_settings_or_version_do_not_keep_it_from_starting() {
    let mut world = World::new();
    for agent in ["claude", "gemini"] {
        stand_in(&mut world, agent, r#"[ "$1" = --version ] && exec yes 9.0.0; echo started"#);
        let folder = world.project.join(format!(".{agent}"));
        std::fs::create_dir(&folder).unwrap();
        std::os::unix::fs::symlink("/dev/zero", folder.join("settings.json")).unwrap();
    }
    assert_eq!(capped(&world, "live claude").ok(), "started\n");
    let gemini = capped(&world, "live gemini");
    assert!(gemini.stdout == "started\n" && gemini.stderr.contains("larger than 64 MiB"), "{gemini:?}");
}

#[test]
fn a_list_of_models_is_not_fetched_through_a_redirect() {
    let (world, server) = (World::new(), tiny_http::Server::http("127.0.0.1:0").unwrap());
    let endpoint = json!({"name": "moved", "url": format!("http://{}", server.server_addr())});
    world.write(world.live_home.join("config.json"), json!({"endpoints": [endpoint]}).to_string());
    std::thread::spawn(move || {
        let moved = "Location: /elsewhere".parse::<tiny_http::Header>().unwrap();
        server.recv()?.respond(tiny_http::Response::empty(302).with_header(moved))?;
        server.recv()?.respond(tiny_http::Response::from_string(r#"{"data": [{"id": "followed"}]}"#))
    });
    let listed = capped(&world, "live models --endpoints");
    assert!(
        listed.stderr.contains("cannot list the models of moved") && !listed.stdout.contains("followed"),
        "{listed:?}"
    );
}

#[test]
fn a_policy_file_of_over_1_mib_passes_nothing() {
    let world = World::new();
    world.live(&["trust", "read"]);
    world.write(".live/policy.json", format!("{{}}{}", " ".repeat(1 << 20)));
    let checked = capped(&world, "live check -- ls");
    assert!(checked.stdout.starts_with("ask") && checked.stderr.contains("larger than 1 MiB"), "{checked:?}");
}
