//! Real brokers of a test's own, on free loopback ports, with a password and a TLS port.

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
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
        signal(&self.0, "CONT");
        signal(&self.0, "TERM");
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
}

pub(crate) fn free_ports<const N: usize>() -> [u16; N] {
    let held = [(); N].map(|()| TcpListener::bind("127.0.0.1:0").unwrap());
    held.each_ref().map(|listener| listener.local_addr().unwrap().port())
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
        ] {
            let args: Vec<_> = request.split(' ').chain(rest.split_whitespace()).collect();
            run(folder.path(), "openssl", &args);
        }
        let mut broker = Self { kind, server: None, mapper: None, ports: free_ports(), folder };
        broker.resume();
        broker
    }

    pub(crate) fn url(&self) -> String {
        self.url_with("", self.ports[0])
    }

    pub(crate) fn tls_url(&self) -> String {
        format!("{}?ca={}", self.url_with("s", self.ports[1]), self.folder.path().join("ca.pem").display())
    }

    fn url_with(&self, tls: &str, port: u16) -> String {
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
        let mut options = rumqttc::MqttOptions::new("device", "127.0.0.1", self.ports[0]);
        options.set_credentials("monitor", PASSWORD);
        let (device, mut connection) = rumqttc::Client::new(options, 1);
        device.publish(topic, rumqttc::QoS::AtLeastOnce, true, payload).unwrap();
        connection.iter().find(|event| matches!(event.as_ref().unwrap(), Event::Incoming(Packet::PubAck(_))));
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
        let deadline = Instant::now() + Duration::from_secs(180);
        while self.ports[..2].iter().any(|&port| TcpStream::connect(("127.0.0.1", port)).is_err()) {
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

    /// Its user may use every channel but `forbidden`.
    fn redis(&self) -> Command {
        let [port, tls, ..] = self.ports;
        let config = format!(
            "bind 127.0.0.1\nport {port}\nsave \"\"\ntls-port {tls}\ntls-cert-file server.pem\n\
             tls-key-file server.key\ntls-auth-clients no\nuser default off\n\
             user monitor on >{PASSWORD} +@all &lab.* &lab.*.pose &lab.a.* &monitor.*\n"
        );
        let mut command = Command::new("redis-server");
        command.arg(self.write("redis.conf", &config));
        command
    }

    fn mosquitto(&self) -> Command {
        let [port, tls, ..] = self.ports;
        run(self.folder.path(), "mosquitto_passwd", &["-c", "-b", "passwords", "monitor", PASSWORD]);
        // Started as root, it would otherwise become a user who cannot read this folder.
        let config = format!(
            "user root\npersistence true\npassword_file passwords\nlistener {port} 127.0.0.1\n\
             listener {tls} 127.0.0.1\ncertfile server.pem\nkeyfile server.key\n"
        );
        let mut command = Command::new(installed("/usr/sbin", "mosquitto"));
        command.arg("-c").arg(self.write("mosquitto.conf", &config));
        command
    }

    fn rabbitmq(&mut self) -> Command {
        let [port, tls, mapper, distribution] = self.ports;
        self.mapper.get_or_insert_with(|| {
            let args = ["-address", "127.0.0.1", "-port", &mapper.to_string()];
            Server(Command::new("epmd").args(args).spawn().expect("epmd is installed"))
        });
        let home = self.folder.path();
        let config = format!(
            "listeners.tcp.1 = 127.0.0.1:{port}\nlisteners.ssl.1 = 127.0.0.1:{tls}\n\
             ssl_options.certfile = {0}/server.pem\nssl_options.keyfile = {0}/server.key\n\
             ssl_options.verify = verify_none\n\
             default_user = monitor\ndefault_pass = {PASSWORD}\ndefault_vhost = lab\n",
            home.display()
        );
        // The wrapper in `sbin` would run the system's node, as the system's user.
        let mut command = Command::new(installed("/usr/lib/rabbitmq/bin", "rabbitmq-server"));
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
                "+S 1 +sbwt none +sbwtdcpu none +sbwtdio none -start_epmd false -kernel inet_dist_use_interface {127,0,0,1}",
            );
        command
    }
}
