"""The baseline: the same job, built the plain way, with a Celery task for each fix.

It runs on the same web server, database and broker as Banksman, with indexes and pooled
connections. It does less: no risk factor, scoring, shifts or machine forecasts.
"""

import os
from functools import cache

import numpy as np
import shapely
import sqlalchemy as sa
from celery import Celery
from flask import Flask, request
from sklearn.cluster import KMeans
from sqlalchemy import orm

from banksman.core.geometry.arrays import to_xy
from banksman.ml.forecasters.catalogue import by_name
from banksman.ml.forecasters.hmm import normalise
from benchmarks.crowd import FRAME

engine = sa.create_engine(os.environ["PLAIN_DATABASE_URL"], pool_size=16, max_overflow=16)
Session = orm.sessionmaker(engine, expire_on_commit=False)
celery = Celery(
    "plain", broker=os.environ["PLAIN_BROKER_URL"], backend=os.environ["PLAIN_BROKER_URL"]
)
app = Flask(__name__)


class Base(orm.DeclarativeBase):
    id: orm.Mapped[int] = orm.mapped_column(primary_key=True)


class Device(Base):
    __tablename__ = "devices"
    token: orm.Mapped[str] = orm.mapped_column(index=True)


class Fix(Base):
    __tablename__ = "fixes"
    __table_args__ = (sa.Index("by_device", "device_id", "t"),)
    device_id: orm.Mapped[int]
    t: orm.Mapped[float]
    lat: orm.Mapped[float]
    lon: orm.Mapped[float]


class Hazard(Base):
    __tablename__ = "hazards"
    shape: orm.Mapped[bytes]
    radius_m: orm.Mapped[float]
    east_m: orm.Mapped[float] = orm.mapped_column(index=True)
    north_m: orm.Mapped[float]


class Alert(Base):
    __tablename__ = "alerts"
    fix_id: orm.Mapped[int]
    hazard_id: orm.Mapped[int]


@cache
def model():
    hmm = by_name("hmm")
    centres = hmm.segments[:, :2, 1:].swapaxes(1, 2).reshape(len(hmm.segments), -1)
    return hmm, KMeans(len(centres), init=centres, n_init=1).fit(centres)


@celery.task
def evaluate(fix_id, device_id):
    hmm, clusters = model()
    with Session.begin() as session:
        recent = session.scalars(
            sa.select(Fix).filter_by(device_id=device_id).order_by(Fix.t.desc()).limit(12)
        ).all()
        section = FRAME.project(
            [fix.lon for fix in recent[::-1]], [fix.lat for fix in recent[::-1]]
        )
        section = np.pad(section, (12 - len(section), 0), "edge")
        cluster = clusters.predict(to_xy(normalise(section[None])[:, 1:]).reshape(1, -1))[0]
        mean_x, mean_y = hmm.segments[hmm.transitions[cluster].argmax(), :2]
        here = complex(section[-1])
        path = shapely.LineString(
            to_xy(section[-2] + (here - section[-2]) * (mean_x + 1j * mean_y))
        )
        near = sa.select(Hazard).where(
            Hazard.east_m.between(here.real - 60, here.real + 60),
            Hazard.north_m.between(here.imag - 60, here.imag + 60),
        )
        met = [
            h.id
            for h in session.scalars(near)
            if shapely.from_wkb(h.shape).distance(path) <= h.radius_m
        ]
        session.add_all(Alert(fix_id=fix_id, hazard_id=hazard) for hazard in met)
    return met


@app.post("/api/v1/fixes")
def post_fix():
    with Session.begin() as session:
        device = session.scalars(
            sa.select(Device).filter_by(token=request.authorization.token)
        ).one()
        fix = Fix(device_id=device.id, **{key: request.json[key] for key in ("t", "lat", "lon")})
        session.add(fix)
    return {"evaluated": True, "alerts": evaluate.delay(fix.id, device.id).get(timeout=5)}


@app.post("/set-up")
def set_up():
    Base.metadata.drop_all(engine)
    Base.metadata.create_all(engine)
    with Session.begin() as session:
        session.add_all(Device(token=token) for token in request.json["tokens"])
        session.add_all(
            Hazard(**each | {"shape": bytes.fromhex(each["shape"])})
            for each in request.json["hazards"]
        )
    return {}
