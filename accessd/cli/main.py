"""The `accessd` command."""

import click

from accessd.cli import demo, door, enrolment, evaluate, events, identify, models, people
from accessd.cli.common import config_option


@click.group(context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="accessd")
@config_option
def main() -> None:
    """A face-recognition door controller. Start with `accessd demo`."""


people.people.add_command(enrolment.import_people)
for command in (
    demo.demo,
    door.init,
    door.relock,
    door.run,
    enrolment.enroll,
    evaluate.evaluate,
    events.events,
    identify.identify,
    identify.replay,
    models.calibrate,
    models.models,
    models.train,
    people.people,
):
    main.add_command(command)
