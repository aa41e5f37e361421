"""The `accessd` command."""

import click

from accessd.cli import (
    accounts,
    backup,
    bench,
    boot,
    check,
    credentials,
    dashboard,
    demo,
    doctor,
    door,
    enrolment,
    evaluate,
    events,
    explain,
    groups,
    identify,
    models,
    people,
    privacy,
    service,
    site,
)
from accessd.cli.common import config_option


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="accessd")
@config_option
def main() -> None:
    """A face-recognition door controller. Start with `accessd demo`."""


for subcommand in (
    enrolment.import_people,
    credentials.pin,
    credentials.card,
    explain.map_people,
    privacy.erase,
    privacy.export,
    privacy.show,
    privacy.withdraw,
):
    people.people.add_command(subcommand)
for command in (
    accounts.operators,
    accounts.tokens,
    backup.backup,
    backup.restore,
    bench.bench,
    boot.boot,
    check.check,
    check.clock,
    dashboard.dashboard,
    demo.demo,
    doctor.doctor,
    door.door,
    door.simulate,
    enrolment.enroll,
    evaluate.evaluate,
    events.audit,
    events.events,
    explain.explain,
    groups.groups,
    identify.identify,
    identify.replay,
    models.calibrate,
    models.models,
    models.reembed,
    models.train,
    people.people,
    privacy.purge,
    service.init,
    service.relock,
    service.run,
    site.doors,
    site.hub,
    site.pair,
    site.unpair,
):
    main.add_command(command)
