"""Remember which secret key the installation has"""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    op.create_table(
        "key_check",
        sa.Column("sealed", sa.String(), nullable=False),
        sa.PrimaryKeyConstraint("sealed", name=op.f("pk_key_check")),
    )
