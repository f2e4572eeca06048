<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0"
         xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
         xsi:schemaLocation="http://maven.apache.org/POM/4.0.0 https://maven.apache.org/xsd/maven-4.0.0.xsd">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.moegating</groupId>
    <artifactId>moe-gating-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>moe-gating-bench</artifactId>
  <description>Benchmarks of the gate beside its rivals</description>

  <dependencies>
    <dependency>
      <groupId>io.moegating</groupId>
      <artifactId>moe-gating-cluster</artifactId>
    </dependency>
    <dependency>
      <groupId>org.openjdk.jmh</groupId>
      <artifactId>jmh-core</artifactId>
      <version>${jmh.version}</version>
    </dependency>
    <dependency>
      <groupId>com.microsoft.onnxruntime</groupId>
      <artifactId>onnxruntime</artifactId>
      <version>1.24.2</version>
    </dependency>
    <dependency>
      <groupId>info.picocli</groupId>
      <artifactId>picocli</artifactId>
      <version>4.7.7</version>
    </dependency>
    <dependency>
      <!-- The exact solver of schedules, which the library leaves optional. -->
      <groupId>com.google.ortools</groupId>
      <artifactId>ortools-java</artifactId>
      <version>${ortools.version}</version>
      <scope>runtime</scope>
      <exclusions>
        <exclusion>
          <!-- It would bring the native jars of all five platforms. -->
          <groupId>com.google.ortools</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>com.google.ortools</groupId>
      <artifactId>ortools-${ortools.os}-${ortools.arch}</artifactId>
      <version>${ortools.version}</version>
      <scope>runtime</scope>
    </dependency>
  </dependencies>

  <properties>
    <ortools.version>9.15.6755</ortools.version>
    <ortools.os>linux</ortools.os>
    <ortools.arch>x86-64</ortools.arch>
    <maven.install.skip>true</maven.install.skip>
    <native.source>${project.basedir}/native</native.source>
  </properties>

  <build>
    <finalName>bench</finalName>
    <plugins>
      <plugin>
        <artifactId>maven-compiler-plugin</artifactId>
        <configuration>
          <annotationProcessorPaths combine.children="append">
            <path>
              <groupId>org.openjdk.jmh</groupId>
              <artifactId>jmh-generator-annprocess</artifactId>
              <version>${jmh.version}</version>
            </path>
          </annotationProcessorPaths>
        </configuration>
      </plugin>
      <plugin>
        <artifactId>maven-antrun-plugin</artifactId>
      </plugin>
      <plugin>
        <artifactId>maven-dependency-plugin</artifactId>
      </plugin>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <archive>
            <manifest>
              <mainClass>io.moegating.bench.Main</mainClass>
              <addClasspath>true</addClasspath>
              <classpathPrefix>lib/</classpathPrefix>
              <addDefaultImplementationEntries>true</addDefaultImplementationEntries>
            </manifest>
            <manifestEntries>
              <Enable-Native-Access>ALL-UNNAMED</Enable-Native-Access>
            </manifestEntries>
          </archive>
        </configuration>
      </plugin>
    </plugins>
  </build>

  <profiles>
    <profile>
      <id>ortools-mac</id>
      <activation><os><family>mac</family></os></activation>
      <properties><ortools.os>darwin</ortools.os></properties>
    </profile>
    <profile>
      <id>ortools-arm64</id>
      <activation><os><arch>aarch64</arch></os></activation>
      <properties><ortools.arch>aarch64</ortools.arch></properties>
    </profile>
  </profiles>
</project>
