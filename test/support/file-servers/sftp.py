"""An SFTP server: sftp.py <folder> <port> <password> <bytes a second, or 0> <folder for its keys>"""
import asyncio
import sys

import asyncssh

folder, port, password, rate, keys = sys.argv[1:]
user_key = asyncssh.generate_private_key("ssh-ed25519")
user_key.write_private_key(f"{keys}/user")
host_keys = [asyncssh.generate_private_key(kind) for kind in ("ssh-ed25519", "ecdsa-sha2-nistp256")]
for name, key in zip(("ed25519", "ecdsa"), host_keys):
    key.write_public_key(f"{keys}/{name}.pub")
    with open(f"{keys}/{name}.fingerprint", "w") as file:
        file.write(key.get_fingerprint())


class Logins(asyncssh.SSHServer):
    def password_auth_supported(self):
        return True

    def public_key_auth_supported(self):
        return True

    def validate_password(self, user, given):
        print("password offered", flush=True)
        return (user, given) == ("feed", password)

    def validate_public_key(self, user, key):
        return user == "feed" and key.public_data == user_key.public_data


class Files(asyncssh.SFTPServer):
    def __init__(self, channel):
        super().__init__(channel, chroot=folder)

    async def read(self, file, offset, size):
        data = super().read(file, offset, size)
        if int(rate):
            await asyncio.sleep(len(data) / int(rate))
        return data


async def main():
    await asyncssh.listen("127.0.0.1", int(port), server_factory=Logins, server_host_keys=host_keys, sftp_factory=Files)
    print("starting SFTP server", flush=True)
    await asyncio.Future()


asyncio.run(main())
