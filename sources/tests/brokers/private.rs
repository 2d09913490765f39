//! Real brokers of a test's own, on free loopback ports, with a password and a TLS port.
#![allow(dead_code, reason = "two test binaries each use a part of this")]

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::time::{Duration, Instant};

use rumqttc::{Event, Packet};
use tempfile::TempDir;

pub(crate) const PASSWORD: &str = "s3cret-word";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Redis,
    Mqtt,
    Amqp,
}

/// A process that ends with the test. RabbitMQ's script passes SIGTERM on, but not SIGKILL.
struct Server(Child);

impl Drop for Server {
    fn drop(&mut self) {
        if !matches!(self.0.try_wait(), Ok(None)) {
            return;
        }
        signal(&self.0, "CONT");
        signal(&self.0, "TERM");
        let deadline = Instant::now() + Duration::from_secs(90);
        while matches!(self.0.try_wait(), Ok(None)) && Instant::now() < deadline {
            std::thread::sleep(Duration::from_millis(20));
        }
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

fn signal(child: &Child, name: &str) {
    run(Path::new("."), "sh", &["-c", &format!("kill -{name} {}", child.id())]);
}

pub(crate) struct Private {
    kind: Kind,
    server: Option<Server>,
    /// Erlang's port mapper, for RabbitMQ.
    mapper: Option<Server>,
    /// Plain, TLS, and two for Erlang.
    pub(crate) ports: [u16; 4],
    folder: TempDir,
    /// Whether its TLS port shows a self-signed certificate, wants one of the client, and has IPv6.
    is_strict: bool,
}

/// RabbitMQ's `consumer_timeout`.
pub(crate) const CONSUMER_TIMEOUT: Duration = Duration::from_secs(4);

/// A command whose process heeds SIGTERM, even if the tests were started with that ignored.
fn command(program: impl AsRef<std::ffi::OsStr>) -> Command {
    let mut command = Command::new(if cfg!(target_os = "linux") { "env".as_ref() } else { program.as_ref() });
    if cfg!(target_os = "linux") {
        command.arg("--default-signal").arg(program);
    }
    command
}

/// They lie below those that the system gives to outgoing connections, one of which could otherwise
/// take a port before its broker does. Each process begins elsewhere, and uses none twice.
pub(crate) fn free_ports<const N: usize>() -> [u16; N] {
    static TRIED: AtomicU32 = AtomicU32::new(0);
    let next = || 10_000 + ((std::process::id() % 100 * 200 + TRIED.fetch_add(1, Relaxed)) % 20_000) as u16;
    let is_free = |port: &u16| TcpListener::bind(("127.0.0.1", *port)).is_ok();
    [(); N].map(|()| std::iter::repeat_with(next).take(20_000).find(is_free).expect("a free port"))
}

fn run(folder: &Path, program: &str, args: &[&str]) {
    let output = Command::new(program).args(args).current_dir(folder).output().expect(program);
    assert!(output.status.success(), "{program}: {}", String::from_utf8_lossy(&output.stderr));
}

/// Where Debian puts a program that is not on every user's path, or else its bare name.
fn installed(folder: &str, program: &str) -> PathBuf {
    Some(Path::new(folder).join(program)).filter(|path| path.exists()).unwrap_or_else(|| program.into())
}

impl Private {
    pub(crate) fn start(kind: Kind) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1 -nodes -days 2";
        for rest in [
            "-subj /CN=authority -keyout ca.key -out ca.pem",
            "-subj /CN=broker -keyout server.key -out server.pem -CA ca.pem -CAkey ca.key \
             -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE",
            "-subj /CN=client -keyout client.key -out client.pem -CA ca.pem -CAkey ca.key \
             -addext basicConstraints=CA:FALSE",
            "-subj /CN=own -keyout own.key -out own.pem -addext subjectAltName=IP:::1",
        ] {
            let args: Vec<_> = request.split(' ').chain(rest.split_whitespace()).collect();
            run(folder.path(), "openssl", &args);
        }
        let mut broker =
            Self { kind, server: None, mapper: None, ports: free_ports(), folder, is_strict: false };
        broker.resume();
        broker
    }

    pub(crate) fn url(&self) -> String {
        self.url_with("", self.ports[0])
    }

    pub(crate) fn tls_url(&self) -> String {
        format!("{}?ca={}", self.url_with("s", self.ports[1]), self.file("ca.pem"))
    }

    /// That of a user who may only subscribe. On Redis that is `+@pubsub`, which also lets it publish.
    pub(crate) fn reader_url(&self) -> String {
        self.url().replace("monitor:", "reader:")
    }

    /// A certificate or a key: `ca`, `server`, `client` or the self-signed `own`, with `.pem` or `.key`.
    pub(crate) fn file(&self, name: &str) -> String {
        self.folder.path().join(name).display().to_string()
    }

    pub(crate) fn url_with(&self, tls: &str, port: u16) -> String {
        let (scheme, path) = match self.kind {
            Kind::Redis => ("redis", "/2"),
            Kind::Mqtt => ("mqtt", ""),
            Kind::Amqp => ("amqp", "/lab"),
        };
        format!("{scheme}{tls}://monitor:{PASSWORD}@127.0.0.1:{port}{path}")
    }

    pub(crate) fn signal(&self, name: &str) {
        signal(&self.server.as_ref().unwrap().0, name);
    }

    /// Leaves a retained message with an MQTT broker, as a device would.
    pub(crate) fn retain(&self, topic: &str, payload: &str) {
        self.retain_all(vec![topic.into()], payload);
    }

    pub(crate) fn retain_all(&self, topics: Vec<String>, payload: &str) {
        let mut options = rumqttc::MqttOptions::new("device", "127.0.0.1", self.ports[0]);
        options.set_credentials("monitor", PASSWORD);
        let (device, mut connection) = rumqttc::Client::new(options, topics.len());
        for topic in &topics {
            device.publish(topic, rumqttc::QoS::AtLeastOnce, true, payload).unwrap();
        }
        let events =
            std::iter::repeat_with(|| connection.recv_timeout(Duration::from_secs(60)).unwrap().unwrap());
        events.filter(|event| matches!(event, Event::Incoming(Packet::PubAck(_)))).nth(topics.len() - 1);
    }

    /// Restarts it with the self-signed certificate, which is for `::1`, and wanting a client's.
    pub(crate) fn restart_strictly(&mut self) {
        self.is_strict = true;
        self.restart();
    }

    fn certificate(&self) -> &str {
        if self.is_strict { "own" } else { "server" }
    }

    pub(crate) fn restart(&mut self) {
        self.server = None;
        self.resume();
    }

    fn resume(&mut self) {
        let mut command = match self.kind {
            Kind::Redis => self.redis(),
            Kind::Mqtt => self.mosquitto(),
            Kind::Amqp => self.rabbitmq(),
        };
        let log = self.folder.path().join("log");
        let output = fs::File::create(&log).unwrap();
        command
            .current_dir(&self.folder)
            .stdin(Stdio::null())
            .stdout(output.try_clone().unwrap())
            .stderr(output);
        let server = self.server.insert(Server(command.spawn().expect("the broker is installed")));
        let deadline = Instant::now() + Duration::from_secs(400);
        let [port, tls, ..] = self.ports;
        let addresses = [("127.0.0.1", port), ("127.0.0.1", tls), ("::1", tls)];
        while addresses[..2 + usize::from(self.is_strict)]
            .iter()
            .any(|address| TcpStream::connect(address).is_err())
        {
            let running = server.0.try_wait().unwrap().is_none();
            assert!(running && Instant::now() < deadline, "{}", fs::read_to_string(&log).unwrap());
            std::thread::sleep(Duration::from_millis(20));
        }
    }

    fn write(&self, name: &str, text: &str) -> PathBuf {
        let path = self.folder.path().join(name);
        fs::write(&path, text).unwrap();
        path
    }

    /// Its users may use every channel but `forbidden`.
    fn redis(&self) -> Command {
        let ([port, tls, ..], name) = (self.ports, self.certificate());
        let (ipv6, verifies) = if self.is_strict { ("::1", "yes") } else { ("", "no") };
        let channels =
            "&lab* &lab.* &lab.*.pose &lab.a.* &lab.robot_*.pose &lab/*/pose &/lab* &spBv1.0/* &monitor.*";
        let config = format!(
            "bind 127.0.0.1 {ipv6}\nport {port}\nsave \"\"\ntls-port {tls}\ntls-cert-file {name}.pem\n\
             tls-key-file {name}.key\ntls-ca-cert-file ca.pem\ntls-auth-clients {verifies}\nuser default off\n\
             user monitor on >{PASSWORD} +@all {channels}\nuser reader on >{PASSWORD} +@pubsub {channels}\n\
             user listener on >{PASSWORD} +subscribe {channels}\n"
        );
        let mut command = command("redis-server");
        command.arg(self.write("redis.conf", &config));
        command
    }

    fn mosquitto(&self) -> Command {
        let ([port, tls, ..], name) = (self.ports, self.certificate());
        run(self.folder.path(), "mosquitto_passwd", &["-c", "-b", "passwords", "monitor", PASSWORD]);
        run(self.folder.path(), "mosquitto_passwd", &["-b", "passwords", "reader", PASSWORD]);
        self.write("rights", "user monitor\ntopic readwrite #\nuser reader\ntopic read #\n");
        // Started as root, it would otherwise become a user who cannot read this folder.
        let mut config = format!(
            "user root\npersistence true\npassword_file passwords\nacl_file rights\nlistener {port} 127.0.0.1\n"
        );
        for address in &["127.0.0.1", "::1"][..=usize::from(self.is_strict)] {
            config += &format!(
                "listener {tls} {address}\ncertfile {name}.pem\nkeyfile {name}.key\ncafile ca.pem\n\
                 require_certificate {}\n",
                self.is_strict
            );
        }
        let mut command = command(installed("/usr/sbin", "mosquitto"));
        command.arg("-c").arg(self.write("mosquitto.conf", &config));
        command
    }

    fn rabbitmq(&mut self) -> Command {
        let [port, tls, mapper, distribution] = self.ports;
        self.mapper.get_or_insert_with(|| {
            let args = ["-address", "127.0.0.1", "-port", &mapper.to_string()];
            Server(command("epmd").args(args).spawn().expect("epmd is installed"))
        });
        let user = |name| format!(r#"{{"name": "{name}", "password": "{PASSWORD}", "tags": ""}}"#);
        let rights = |name, own| {
            format!(
                r#"{{"user": "{name}", "vhost": "lab", "configure": "{own}", "write": "{own}", "read": ".*"}}"#
            )
        };
        let users = format!(
            r#"{{"vhosts": [{{"name": "lab"}}], "users": [{}, {}], "permissions": [{}, {}]}}"#,
            user("monitor"),
            user("reader"),
            rights("monitor", ".*"),
            rights("reader", r"^amq\\.gen-"),
        );
        let (home, name) = (self.folder.path(), self.certificate());
        let verification = match self.is_strict {
            true => {
                format!("verify_peer\nssl_options.fail_if_no_peer_cert = true\nlisteners.ssl.2 = ::1:{tls}")
            }
            false => "verify_none".into(),
        };
        let config = format!(
            "listeners.tcp.1 = 127.0.0.1:{port}\nlisteners.ssl.1 = 127.0.0.1:{tls}\n\
             ssl_options.certfile = {0}/{name}.pem\nssl_options.keyfile = {0}/{name}.key\n\
             ssl_options.cacertfile = {0}/ca.pem\nssl_options.verify = {verification}\n\
             consumer_timeout = {1}\nload_definitions = {2}\n",
            home.display(),
            CONSUMER_TIMEOUT.as_millis(),
            self.write("users.json", &users).display(),
        );
        // The wrapper in `sbin` would run the system's node, as the system's user.
        let mut command = command(installed("/usr/lib/rabbitmq/bin", "rabbitmq-server"));
        command
            .env("HOME", home)
            .env("ERL_EPMD_ADDRESS", "127.0.0.1")
            .env("ERL_EPMD_PORT", mapper.to_string())
            .env("RABBITMQ_NODENAME", format!("test{port}@localhost"))
            .env("RABBITMQ_DIST_PORT", distribution.to_string())
            .env("RABBITMQ_CONFIG_FILE", self.write("rabbitmq.conf", &config))
            .env("RABBITMQ_ENABLED_PLUGINS_FILE", self.write("plugins", "[]."))
            .env("RABBITMQ_CONF_ENV_FILE", self.write("environment", ""))
            .env("RABBITMQ_MNESIA_BASE", home.join("data"))
            .env("RABBITMQ_LOG_BASE", home.join("logs"))
            .env(
                "RABBITMQ_SERVER_ADDITIONAL_ERL_ARGS",
                "+S 1 +sbwt none +sbwtdcpu none +sbwtdio none -start_epmd false -rabbit channel_tick_interval 500 \
                 -kernel inet_dist_use_interface {127,0,0,1}",
            );
        command
    }
}
